"""The report as one HTML file that works offline. `page.render_page` is the way in."""
