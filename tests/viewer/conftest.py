import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

import longtown
from longtown.store.database import Database
from longtown.store.runs import get_run
from tests.support.showcase import stage_runs
from tests.support.viewing import client_of

# Painting the trees and houses is most of what a map costs, and no test looks at them.
_WITHOUT_SCENERY = """
const sheet = new CSSStyleSheet();
sheet.replaceSync(".sheet { display: none }");
document.adoptedStyleSheets = [sheet];
"""


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("LONGTOWN_VIEW_TOKEN", raising=False)


@pytest.fixture(scope="session")
def staged(tmp_path_factory):
    db = str(tmp_path_factory.mktemp("viewer") / "staged.db")
    stage_runs(db)
    return db


@pytest.fixture
def famine(staged):
    with Database(staged) as db:
        yield db, get_run(db, "famine")


@pytest.fixture(scope="session")
def viewer(staged):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("LONGTOWN_VIEW_TOKEN", raising=False)
        served = longtown.viewer.serve(db=staged, port=0)
    with served:
        yield served


@pytest.fixture(scope="module")
def client(viewer):
    with client_of(viewer) as client:
        yield client


@pytest.fixture(scope="package")
def tab():
    """Not for the session: Playwright keeps an event loop running, which other tests start."""
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "The browser tests need Chromium on PATH."
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        # With no GPU to use, Chromium would emulate one, at several times the cost.
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_page()
        page.set_default_timeout(60_000)
        page.add_init_script(_WITHOUT_SCENERY)
        yield page


@pytest.fixture
def visit(tab, viewer):
    """Opens an address, and fails on any console error, dialog or request to another host.

    Tests share one tab, since loading the page costs more than most of them.
    """

    @contextmanager
    def visiting(url, *, viewport=None, failed_requests=False, **media):
        faults, here = [], urlsplit(url).netloc

        def check(request):
            target = urlsplit(request.url)
            if target.scheme != "data" and target.netloc != here:
                faults.append(request.url)

        def logged(line):
            if line.type == "error" and not (failed_requests and "to load resource" in line.text):
                faults.append(line.text)

        listeners = {
            "request": check,
            "console": logged,
            "pageerror": lambda error: faults.append(str(error)),
            "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
        }
        if not url.startswith(viewer.url):
            tab.goto("about:blank")
        tab.set_viewport_size(viewport or {"width": 1100, "height": 700})
        usual = {"media": "screen", "color_scheme": "light", "reduced_motion": "reduce"}
        tab.emulate_media(**usual | media)
        for event, listener in listeners.items():
            tab.on(event, listener)
        try:
            tab.goto(f"{url}#/" if url == viewer.url else url)
            yield tab
            assert tab.evaluate("window.ran") is None
        finally:
            for event, listener in listeners.items():
                tab.remove_listener(event, listener)
            tab.goto(f"{viewer.url}#/" if url.startswith(viewer.url) else "about:blank")
        assert faults == []

    return visiting


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def web_host(tmp_path):
    """The address of a plain web server for `tmp_path`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietFiles, directory=tmp_path)) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{host.server_port}/"
        host.shutdown()
