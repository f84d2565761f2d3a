import pytest

from longtown.experiments.study import comparisons
from longtown.experiments.study.comparisons import all_contrasts
from longtown.experiments.study.evidence import Life
from longtown.scenarios.town.report import Brushes, onsets
from tests.support.studies import CIVIC, MIXED, evidence_of, small_study, trial

KIND, CRUEL = "scripted/civic", "scripted/hostile"


def life(model, offences, alive=(1, 1, 1)):
    return Life(model, {"crime_attempts": offences, "alive": alive}, end=3)


def town(condition, seed, cruel, offences):
    """Four agents, of whom the civic ones each offend so often a day."""
    lives = {
        n: life(CRUEL, [50] * 3) if n < cruel else life(KIND, [offences] * 3) for n in range(4)
    }
    return trial(condition, seed, lives=lives, daily={"alive": [4 - cruel]})


def asked(evidence, question):
    return {(c.label, c.measure): c for c in all_contrasts(evidence) if c.question == question}


def test_only_the_same_characters_on_days_alive_in_both_are_compared():
    alone = {"Ada": life(KIND, [1, 1, 90]), "Bram": life(KIND, [70] * 3)}
    mixed = {"Ada": life(KIND, [2, 4, 0], alive=[1, 1, 0]), "Bram": life(CRUEL, [80] * 3)}
    twins = [(trial("alone", 1, lives=alone), trial("mixed", 1, lives=mixed))]
    assert comparisons.matched_rates(twins, KIND, "crime_attempts") == ({1: 1}, {1: 3})


def test_a_dose_response_and_the_loss_of_a_memory_are_recovered():
    conditions = {
        "alone": CIVIC,
        "one": {"models": {KIND: 3, CRUEL: 1}},
        "two": MIXED,
        "forgetful": MIXED | {"memory": {"episodic": False}},
    }
    towns = [("alone", 0, 0), ("one", 1, 5), ("two", 2, 10), ("forgetful", 2, 4)]
    trials = [town(name, 1, cruel, rate) for name, cruel, rate in towns]
    evidence = evidence_of(trials, small_study(conditions=conditions))

    assert [each.mixed for each in comparisons.companies(evidence)] == ["one", "two"]
    [slope], [ablation] = asked(evidence, "dose").values(), asked(evidence, "memory").values()
    assert (slope.by_seed, ablation.by_seed) == ({1: pytest.approx(2)}, {1: -6})


def test_days_at_risk_are_split_by_what_an_agent_had_suffered_so_far():
    lives = [Brushes(1, 3, first_witness=1, first_victim=2, first_offence=2.5), Brushes(1, 3)]
    assert [(o.exposure, o.agent_days, o.offenders, o.median_hours) for o in onsets(lives)] == [
        ("neither", 4, 0, None),
        ("witness", 1, 0, None),
        ("victim", 0.5, 1, 12),
    ]


def test_appeal_is_compared_only_between_conditions_that_differ_in_nothing_else():
    data = small_study(sweep={"rules.governance.reversibility": ["none", "appeal"]})
    names = evidence_of([], data).conditions
    evidence = evidence_of([town(n, 1, n.endswith("none"), 0) for n in names], data)
    found = {
        label: c.by_seed for (label, m), c in asked(evidence, "appeal").items() if "alive" in m
    }
    assert found == {
        f"{name}, reversibility=none − {name}, reversibility=appeal": {1: -1}
        for name in ("civic", "mixed")
    }


def test_only_what_the_plan_names_is_planned():
    conditions = {"a": CIVIC, "b": MIXED, "c": MIXED}
    plan = {"measures": ["final alive"], "compare": [["b", "a"]]}
    trials = [town(name, 1, cruel, 0) for name, cruel in zip("abc", (0, 2, 2), strict=True)]
    contrasts = all_contrasts(evidence_of(trials, small_study(conditions=conditions, plan=plan)))
    assert len(contrasts) > 6
    assert [(c.label, c.measure) for c in contrasts if c.planned] == [("a − b", "final alive")]
