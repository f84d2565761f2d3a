import pytest

import longtown
from longtown.store.database import Database
from longtown.store.runs import get_run, update_run


def test_a_folder_that_holds_other_files_is_left_alone(staged, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(longtown.BadInput, match="holds other files"):
        longtown.viewer.export("famine", tmp_path, db=staged)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_an_unknown_run_makes_no_folder(staged, tmp_path):
    with pytest.raises(longtown.BadInput, match="Did you mean 'famine'"):
        longtown.viewer.export("famin", tmp_path / "site", db=staged)
    assert not (tmp_path / "site").exists()


@pytest.mark.slow
def test_a_new_copy_replaces_the_old_one_and_keeps_what_was_added(staged, tmp_path):
    site = tmp_path / "site"
    longtown.viewer.export("famine", site, db=staged)
    (site / "CNAME").write_text("town.test")
    longtown.viewer.export("flag", site, db=staged)
    (runs,) = site.glob("records/*/runs.json")
    assert '"name":"flag"' in runs.read_text()
    assert (site / "CNAME").exists()
    assert [path.name for path in site.glob(".longtown-*")] == []


@pytest.mark.slow
def test_a_copy_names_no_private_address_or_file(db, tmp_path):
    secret = tmp_path / "undisclosed"
    secret.mkdir()
    (secret / "sky.csv").write_text("day,sky\n1,fog\n")
    (secret / "extra.py").write_text("")
    run = longtown.run(
        agents=1,
        days=0.02,
        api_base="http://127.0.0.1:9/undisclosed",
        plugins=[str(secret / "extra.py")],
        feeds={
            "weather": {"source": "file", "file": str(secret / "sky.csv")},
            "web": {"allow_private": ["undisclosed.test"]},
        },
        db=db,
    )
    with Database(db) as database:
        stored = get_run(database, run.name)
        update_run(database, stored, status="paused", reason="undisclosed.test is down")
    other = longtown.run(agents=1, days=0.02, db=db)
    copy = longtown.viewer.export(run, tmp_path / "site", compare=other)
    records = list((copy.index.parent / "records").rglob("*.json"))
    assert records
    assert [file.name for file in records if b"undisclosed" in file.read_bytes()] == []
