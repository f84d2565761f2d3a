import pytest

import longtown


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
    assert '"name":"flag"' in (site / "records" / "run.json").read_text()
    assert not (site / "records" / "actions-2.json").exists()
    assert (site / "CNAME").exists()
    assert [path.name for path in tmp_path.glob(".longtown-*")] == []
