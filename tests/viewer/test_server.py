import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import longtown
from longtown.store.runs import get_run, update_run
from longtown.viewer.read_only import ReadOnlyStore
from tests.support.viewing import ask, client_of


def test_it_opens_a_run_or_a_pair_in_the_runs_own_database(staged):
    famine = longtown.open_run("famine", db=staged)
    with longtown.viewer.serve(famine, port=0) as viewer:
        assert viewer.summary()["url"].endswith("/#/town?run=famine")
        with client_of(viewer) as client:
            assert ask(client, "api/runs")["total"] == len(longtown.list_runs(db=staged))
    with longtown.viewer.serve(famine, compare="flag", port=0) as viewer:
        assert viewer.url.endswith("/#/compare?a=famine&b=flag")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"run": "famin"}, "Did you mean 'famine'"),
        ({"compare": "famine"}, "Name both runs"),
        ({"run": "famine", "compare": "famine"}, "Name another run"),
        ({"allow_hosts": "https://lab.test"}, "'https://lab.test' is no host"),
        ({"allow_hosts": ["lab.test:8765"]}, "no port"),
        ({"host": "127.0.0.1:9"}, "no port"),
        ({"port": 70_000}, "out of range"),
        ({"warning": "nowhere.json"}, "nowhere.json"),
    ],
)
def test_what_cannot_work_is_refused_at_once(staged, arguments, complaint):
    with pytest.raises(longtown.BadInput, match=complaint):
        longtown.viewer.serve(**{"port": 0} | arguments, db=staged)


def test_a_port_in_use_is_named(viewer, staged):
    port = urlsplit(viewer.url).port
    with pytest.raises(longtown.BadInput, match=f"{port}.*--port"):
        longtown.viewer.serve(db=staged, port=port)


def test_the_database_can_be_made_and_deleted_and_made_anew_meanwhile(db):
    with longtown.viewer.serve(db=db, port=0) as viewer, client_of(viewer) as client:
        for name in ("first", "second"):
            assert ask(client, "api/runs")["rows"] == []
            assert not Path(db).exists()
            longtown.run(name=name, db=db, agents=1, days=0.02)
            assert [run["name"] for run in ask(client, "api/runs")["rows"]] == [name]
            Path(db).unlink()
            assert not Path(f"{db}-shm").exists()


def test_the_viewers_handle_cannot_write(any_db):
    longtown.run(name="r", db=any_db, agents=1, days=0.02)
    store = ReadOnlyStore(any_db)
    for _ in range(2):
        with store.opened() as db, pytest.raises(Exception, match=r"read-?only"):
            update_run(db, get_run(db, "r"), outcome="edited")
    store.close()
    assert longtown.open_run("r", db=any_db).outcome != "edited"


@pytest.mark.slow
@pytest.mark.parametrize("call", ["serve(port=0)", "export('r', 'site')"])
def test_a_missing_extra_names_its_install_command(call, tmp_path):
    absent = "sys.modules.update(dict.fromkeys(['fastapi', 'starlette', 'uvicorn', 'altair']))"
    code = f"import sys; {absent}; import longtown; longtown.viewer.{call}"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path)
    assert "pip install" in ran.stderr.splitlines()[-1]
