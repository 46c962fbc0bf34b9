"""Who is on duty, and when."""
