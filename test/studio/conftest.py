import shutil

import pytest
from studio_rig import Served


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AE2_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def serve():
    """Start the real server on a task; it is stopped after the test."""
    started = []

    def start(*arguments, **options):
        started.append(Served(*arguments, **options))
        return started[-1]

    yield start
    for served in started:
        served.stop()


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="pip install playwright")
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not found:
        pytest.skip("there is no browser; install one with: sudo apt install chromium")
    api.expect.set_options(timeout=15_000)
    with api.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=found)
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser, serve):
    """Open a tab on a server. A script's error, or a request to another address, fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(15_000)
    faults = []

    def open_tab(served, screen=""):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda r: r.url.startswith(served.url) or faults.append(r.url))
        page.goto(f"{served.url}#{screen}")
        return page

    yield open_tab
    context.close()
    assert not faults
