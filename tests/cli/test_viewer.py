import json
import signal

import httpx
import pytest

import longtown
from tests.support.shell import shell, shell_json, start

pytestmark = pytest.mark.slow


def test_it_serves_until_it_is_interrupted(db, monkeypatch):
    monkeypatch.delenv("LONGTOWN_VIEW_TOKEN", raising=False)
    longtown.run(name="one", db=db, agents=1, days=0.02)
    with start("view", "one", "--port", 0, "--db", db, "--json") as server:
        try:
            url = json.loads("".join(server.stdout.readline() for _ in range(3)))["url"]
            assert url.endswith("/#/town?run=one")
            assert "<title>Longtown</title>" in httpx.get(url, trust_env=False).text
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=60)[1]
    assert server.returncode == 130


def test_export_needs_a_run_and_writes_a_page(db, tmp_path):
    longtown.run(name="one", db=db, agents=1, days=0.02)
    refused = shell("view", "--export", tmp_path / "site", "--db", db)
    assert (refused.returncode, "--export FOLDER RUN" in refused.stderr) == (2, True)
    done = shell_json("view", "--export", tmp_path / "site", "one", "--db", db)
    assert done["index"] == str(tmp_path / "site" / "index.html")
    assert (tmp_path / "site" / "vega.js").stat().st_size > 100_000
