"""Stage 3's test, on coins in place of worlds."""

import random

import pytest

from longtown.responsibility.candidates import Candidate
from longtown.responsibility.explanation import Finding, ranked
from longtown.responsibility.interventions import Intervention, together
from longtown.responsibility.live import LiveTests
from longtown.responsibility.replays import Ending

CANDIDATES = {
    id: Candidate(id, "decision", "", "", "", 0, Intervention(tick))
    for tick, id in enumerate("abcde", 1)
}


def inquire(chance, unchanged, without_a):
    def play(label, change, draw):
        happens = chance.random() < (without_a if label == "without-a" else unchanged)
        return Ending(9 if happens else None)

    trials = LiveTests(CANDIDATES, play, draws=8, workers=1)
    verdicts = trials.compare([frozenset(id) for id in CANDIDATES])
    return {min(arm) for arm, verdict in verdicts.items() if verdict.significant}, trials


def test_luck_alone_names_a_cause_in_under_one_inquiry_in_twenty():
    chance = random.Random(0)
    assert sum(bool(inquire(chance, 0.5, 0.5)[0]) for _ in range(300)) <= 15


def test_a_strong_cause_is_usually_named():
    chance = random.Random(0)
    assert sum(inquire(chance, 0.95, 0.05)[0] == {"a"} for _ in range(100)) >= 85


def test_a_late_act_does_not_lead_just_because_less_luck_was_left_after_it():
    def play(label, change, draw):
        lucky = change.tick == CANDIDATES["a"].tick and draw == 1
        return Ending(9 if label == "unchanged" and not lucky else None)

    verdicts = LiveTests(CANDIDATES, play, draws=8, workers=1).compare([*map(frozenset, "ea")])
    findings = [Finding(CANDIDATES[min(arm)], None, None, None, v) for arm, v in verdicts.items()]
    assert [(f.candidate.id, f.live.counts) for f in ranked(findings)] == [
        ("a", (7, 0, 8)),
        ("e", (8, 0, 8)),
    ]


def test_two_omissions_that_overlap_keep_the_stand_in_until_the_later_ends():
    def stand_in(first, last):
        seats = ((first, "scripted/civic"), (last + 1, "own"))
        shocks = [{"kind": "model", "tick": t, "agents": ["Ada"], "model": m} for t, m in seats]
        return Intervention(first, tuple(shocks), stand_ins=(("Ada", first, last),))

    def handed_back(*spans):
        both = together(stand_in(*span) for span in spans)
        return [shock["tick"] for shock in both.add if shock["model"] == "own"]

    assert handed_back((1, 12), (5, 16)) == [17]
    assert handed_back((1, 2), (5, 6)) == [3, 7]


def test_a_change_that_averts_nothing_stops_costing_after_three_draws():
    named, trials = inquire(random.Random(0), 1, 0)
    assert named == {"a"}
    assert len(trials.endings) == 2 * (8 + 4 * 3)


@pytest.mark.slow
def test_more_workers_pay_for_no_more_forks():
    def play(label, change, draw):
        return Ending(None if label == "without-a" else 9)

    def forks(workers):
        trials = LiveTests(CANDIDATES, play, draws=8, workers=workers)
        trials.compare([*map(frozenset, "ab")])
        return set(trials.endings)

    assert forks(4) == forks(1)
    assert len(forks(1)) == 2 * (8 + 3)
