from pathlib import Path

import pytest

from tests.support.histories import as_csv, made_up_worlds
from tests.support.shell import shell, shell_json

EXAMPLES = Path(__file__).parents[2] / "examples/imports"


@pytest.mark.slow
def test_a_log_is_imported_measured_and_scored_from_the_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = shell_json("import", EXAMPLES / "market.csv", "--mapping", EXAMPLES / "market.toml")
    assert (run["name"], run["actions"], run["alive"]) == ("market", 10, None)
    shown = shell("metrics", "market", "--metric", "crimes", "--metric", "alive").stdout
    assert shown.split() == ["day", "crimes", "alive", "1", "1", "-", "2", "2", "-"]

    Path("t.csv").write_text(as_csv(made_up_worlds(40, drift=0.5)))
    fit = shell_json("warn", "fit", "--table", "t.csv", "--no-report", "--permutations", 19)
    promised = {"n_worlds", "auroc", "auroc_ci", "auprc", "within_condition_auroc", "baselines"}
    assert all(fit[key] for key in promised)
    scored = shell_json("warn", "score", "market")
    assert [day["day"] for day in scored["by_day"]] == [1, 2]
    assert any("This run lacks" in caution for caution in scored["cautions"])


@pytest.mark.slow
def test_a_table_passed_as_a_study_is_pointed_to_its_flag(tmp_path):
    (tmp_path / "t.csv").touch()
    done = shell("warn", "fit", tmp_path / "t.csv")
    assert (done.returncode, "--table" in done.stderr) == (2, True)
