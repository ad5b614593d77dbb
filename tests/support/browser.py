"""Opening local files in the system's Chromium."""

from contextlib import contextmanager


@contextmanager
def chromium(program):
    """Gives a function that opens a file, offline, and returns its page."""
    from playwright.sync_api import sync_playwright

    def visit(path, **options):
        page = browser.new_page(offline=True, **options)
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.goto(path.as_uri())
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        yield visit
