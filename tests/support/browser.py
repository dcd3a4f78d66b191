"""Headless Chromium or Firefox, through playwright-core. Starting is slow, so a module shares one:

    @pytest.fixture(scope="module", params=BROWSERS)
    def browser(request):
        with Browser(request.param) as started:
            yield started

    def test_something(browser):
        with browser.open(path) as page:
            page.fill("#search", "main")
            assert page.textContent("#matched") == "50%"

A page has the methods of Playwright's Page, under their JavaScript names. Leaving its block fails
the test if it raised an error or asked for anything but a local file.
"""

import contextlib
import fcntl
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import ROOT, SANITIZED, need_tools, unavailable

NODE_MODULES = ROOT / "node_modules"
BROWSERS = {"chromium": "chromium", "firefox": "firefox-esr"}  # and their programs


def need_node_modules():
    need_tools("node", "npm")
    with open(ROOT / "package-lock.json") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests run in several processes
        if not (NODE_MODULES / ".package-lock.json").exists():
            done = subprocess.run(["npm", "ci", "--ignore-scripts"], cwd=ROOT, capture_output=True)
            if done.returncode != 0:
                unavailable("npm ci could not install the browser tools")


class Page:
    """Forwards page.a.b(x) to Playwright."""

    def __init__(self, browser, path=()):
        self._browser, self._path = browser, path

    def __getattr__(self, name):
        return Page(self._browser, (*self._path, name))

    def __call__(self, *args):
        return self._browser.request(call=".".join(self._path), args=args)


class Browser:
    def __init__(self, kind="chromium"):
        self.kind = kind

    def __enter__(self):
        if SANITIZED:
            pytest.skip("the pages are those of the plain build")
        program = os.environ.get(f"TRACESYM_{self.kind.upper()}", BROWSERS[self.kind])
        need_tools(program)
        need_node_modules()
        self._driver = subprocess.Popen(
            ["node", Path(__file__).with_name("browser-driver.js"), self.kind,
             shutil.which(program)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
        return self

    def __exit__(self, *exception):
        self._driver.communicate()

    def request(self, **request):
        print(json.dumps(request, default=str), file=self._driver.stdin, flush=True)
        line = self._driver.stdout.readline()
        assert line, "the browser has ended"
        reply = json.loads(line)
        assert "error" not in reply, reply["error"]
        return reply.get("result")

    @contextlib.contextmanager
    def open(self, path, fragment="", width=1280, height=800, theme="light"):
        """Loads a file. `theme` is the system's, which only Chromium's driver can set."""
        page = Page(self)
        url = Path(path).resolve().as_uri() + (f"#{fragment}" if fragment else "")
        page.open(url, {"width": width, "height": height}, theme)
        yield page
        assert page.problems() == []
