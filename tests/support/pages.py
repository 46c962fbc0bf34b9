"""Opens reports in a real browser, and takes them apart without one."""

import base64
import gzip
import json
import re
import shutil
from contextlib import contextmanager
from html.parser import HTMLParser
from pathlib import Path

from tests.support.runs import FAILING, NOT_APPLIED, RATE_LIMITED, STAMP, StoredRun
from tests.support.services import unavailable


@contextmanager
def chromium():
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        unavailable("Playwright is not installed")
    if not (program := shutil.which("chromium")):
        unavailable("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )


@contextmanager
def watched(browser, **options):
    """A tab that must ask for nothing but its own file, and log no error."""
    context = browser.new_context(offline=True, **options)
    page, trouble, asked = context.new_page(), [], []
    page.set_default_timeout(20_000)
    page.on("console", lambda m: m.type in ("error", "warning") and trouble.append(m.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.is_navigation_request() or asked.append(r.url))
    try:
        yield page
    finally:
        context.close()
    assert trouble == []
    assert [url for url in asked if not url.startswith("data:")] == []


class Report(HTMLParser):
    """`text` is what shows with no script, and `cells` what the script is given, by id."""

    def __init__(self, path):
        super().__init__()
        self.html = Path(path).read_text("utf-8")
        self.text, self._inside = "", None
        self.feed(self.html)
        index = json.loads(re.search(r'id="index">(.*?)</script>', self.html)[1])["cells"]
        packed = re.findall(r'id="part-\d+">(.*?)</script>', self.html)
        parts = [gzip.decompress(base64.b64decode(part)).decode() for part in packed]
        self.everything = "\n".join([self.html, *parts])
        evidence = [one for part in parts for one in json.loads(part)]
        self.cells = {a["id"]: {**a, **b} for a, b in zip(index, evidence, strict=True)}

    def file(self, cell, name):
        return next(file for file in self.cells[cell]["files"] if file["name"] == name)

    def handle_starttag(self, tag, attrs):
        self._inside = tag

    def handle_data(self, data):
        if self._inside not in ("script", "style"):
            self.text += data


def at(minute, log):
    return log.replace(STAMP, f"2026-03-02 10:{minute:02}:00,000")


def mixed_run(root, name="nightly"):
    """Two passes, a failure claimed as a pass, a patch that did not apply, and two rate limits."""
    run = StoredRun(root, name)
    run.add("acme__shop-1", claimed=True).add("acme__shop-2", FAILING, claimed=True)
    run.add("acme__shop-3", None, at(5, NOT_APPLIED)).add("acme__till-4", claimed=True)
    run.add("acme__till-5", None, at(20, RATE_LIMITED), None)
    return run.add("acme__till-6", None, at(21, RATE_LIMITED), None)
