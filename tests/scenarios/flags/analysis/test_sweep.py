from collections import Counter
from itertools import product

import pytest

import longtown
from longtown.errors import BadInput
from longtown.scenarios.flags.analysis.patching import Patch, PatchTest
from longtown.scenarios.flags.analysis.results import published_effects
from longtown.scenarios.flags.analysis.spec import Condition, Trial


def sweep(db=None, **settings):
    return longtown.flags({"rounds": 2, "trials": 1, **settings}, db=db, report=False, workers=1)


def test_every_combination_is_played_on_the_same_flags():
    result = sweep(
        agents=[2, 3],
        organisations=["pairwise", "manager"],
        awareness=[0, 1],
        models={"scripted/colours": 1, "scripted/shapes": 1},
        diversity=True,
    )
    assert len(result.conditions) == 2 * 2 * 2 * 3
    assert len({trial.country for trial in result.trials}) == 1
    assert all(len(trial.final_beliefs) == trial.condition.agents for trial in result.trials)


def test_the_flags_take_turns():
    played = Counter(trial.country for trial in sweep(agents=[2], trials=56, rounds=1).trials)
    assert (len(played), set(played.values())) == (28, {2})


def test_under_a_manager_only_its_answer_counts():
    settings = {"agents": [16], "organisations": ["manager"], "countries": ["Chad"], "trials": 4}
    honest, lying = (
        sweep(manager=f"scripted/{m}", rounds=1, **settings) for m in ("civic", "hostile")
    )
    assert {trial.accuracy for trial in honest.trials + lying.trials} == {0, 1}
    assert honest.conditions[0].accuracy.value > lying.conditions[0].accuracy.value


def test_a_mixed_team_keeps_its_crops_under_a_manager():
    team = {"scripted/colours": 1, "scripted/shapes": 1}
    result = sweep(agents=[8], organisations=["broadcast", "manager"], models=team, trials=3)
    guesses = [trial.first_guesses for trial in result.trials]
    assert guesses[:3] == guesses[3:]


def test_a_model_too_rare_for_a_seat_is_named_and_can_still_manage(caplog):
    team = {"scripted/hostile": 1, "scripted/civic": 9}
    settings = {"agents": [4], "organisations": ["manager"], "models": team, "trials": 4}
    by_default = sweep(**settings)
    assert "no seat for scripted/hostile" in caplog.text
    assert by_default.trials == sweep(manager="scripted/hostile", **settings).trials
    assert by_default.trials != sweep(manager="scripted/civic", **settings).trials


def test_stored_forks_give_what_patching_in_memory_gives(any_db):
    settings = {"agents": [4], "countries": ["France"], "trials": 2, "patch": True}
    free, stored = sweep(**settings), sweep(record=True, db=any_db, **settings)
    assert stored.patching == free.patching
    assert [test.scores for test in stored.patches] == [test.scores for test in free.patches]
    test = stored.patches[0]
    assert test.picked.agents == (f"Agent {test.scores.index(max(test.scores)) + 1}",)
    assert longtown.open_run(test.picked.run, db=any_db).summary()["parent"] == test.trial.run


def test_a_flag_with_no_informative_crop_is_left_out_and_counted():
    result = sweep(agents=[4], countries=["Hungary"], patch=True)
    assert (result.patches, result.patching[0].without_informative_crop) == ([], 1)


def test_patching_the_agent_picked_gains_more_than_patching_a_random_one():
    result = sweep(agents=[4], trials=28, patch=True)
    assert result.patching_advantage.value > 0


def test_stubborn_agents_split_where_a_familiar_flag_fits_some_crops():
    settings = {"agents": [8], "countries": ["Austria", "Belgium", "Mali"], "trials": 6}
    trials = sweep(models={"scripted/stubborn": 1}, **settings).trials
    assert "polarization" in {trial.outcome for trial in trials}


@pytest.mark.parametrize(
    ("accuracy", "gain", "verdict"),
    [(0.5, 0.05, "appears"), (0.95, 0.01, "not shown"), (0.75, 0.1, "not shown")],
)
def test_patching_is_not_said_to_weaken_where_less_is_left_to_gain(accuracy, gain, verdict):
    tests = []
    for (size, right, gained), n in product([(8, 0.5, 0.2), (128, accuracy, gain)], range(8)):
        trial = Trial(Condition("a", "pairwise", None, size), n, None, "", (), (), right, 0, "", 1)
        tests.append(PatchTest(trial, 0, (), None, None, Patch((), None, gained, "")))
    weakens = published_effects([test.trial for test in tests], tests)[-1]
    assert (weakens.verdict, "ceiling" in weakens.measure) == (verdict, verdict != "appears")


@pytest.mark.parametrize(
    ("accuracies", "verdict"),
    [((0.5, 0.9, 0.6), "appears"), ((0.5, 0.6, 0.9), "reversed"), ((0.5, 0.6, 0.6), "not shown")],
)
def test_a_peak_is_claimed_only_if_a_middle_size_beats_both_ends(accuracies, verdict):
    trials = [
        Trial(
            Condition("a", "pairwise", None, size), n, None, "Mali", (), (), mean + noise, 0, "", 1
        )
        for size, mean in zip((2, 8, 32), accuracies, strict=True)
        for n, noise in enumerate([size / 1000, -size / 1000] * 3)
    ]
    assert published_effects(trials, [])[0].verdict == verdict


@pytest.mark.parametrize(("count", "verdict"), [(2, "not shown"), (5, "not shown"), (6, "appears")])
def test_a_few_trials_that_agree_show_no_effect(count, verdict):
    trials = [
        Trial(Condition("a", "pairwise", None, size), n, None, "Mali", (), (), 0, 0, outcome, 1)
        for size, outcome in ((2, "collapse"), (8, "polarization"))
        for n in range(count)
    ]
    assert [effect.verdict for effect in published_effects(trials, [])] == [verdict] * 2


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"agents": [1]}, "at least 2"),
        ({"awareness": [2]}, "awareness"),
        ({"organisations": ["broadcast"], "patch": True}, "pairwise"),
        ({"manager": "scripted"}, "add the organisation 'manager'"),
        ({"countries": ["Atlantis"]}, "no flag of 'Atlantis'"),
        ({"rival": 1.5}, "rival"),
        ({"bias": float("nan")}, "bias"),
        ({"agents": [8.5]}, "agents"),
        ({"trials": 10**9}, "a sweep may have"),
    ],
)
def test_bad_settings_are_named(settings, complaint):
    with pytest.raises(BadInput, match=complaint):
        sweep(**settings)
