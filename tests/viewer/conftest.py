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
def browser():
    """Not for the session: Playwright keeps an event loop running, which other tests start."""
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "The browser tests need Chromium on PATH."
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        # With no GPU to use, Chromium would emulate one, at several times the cost.
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a page, and fails on any console error, dialog or request to another host."""

    @contextmanager
    def visiting(url, *, failed_requests=False, **options):
        page, faults = browser.new_page(**{"reduced_motion": "reduce"} | options), []
        page.set_default_timeout(60_000)
        here = urlsplit(url).netloc

        def check(request):
            target = urlsplit(request.url)
            if target.scheme != "data" and target.netloc != here:
                faults.append(request.url)

        page.on("request", check)
        if not failed_requests:
            page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(url)
        yield page
        assert page.evaluate("window.ran") is None
        page.close()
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
