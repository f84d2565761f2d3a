"""Stage 3's test, on coins in place of worlds."""

import pytest

from longtown.cli import output
from longtown.errors import Paused
from longtown.responsibility.candidates import Candidate
from longtown.responsibility.finding import Finding, ranked
from longtown.responsibility.interventions import Intervention, together
from longtown.responsibility.live import LiveTests
from longtown.responsibility.measures import Assessment
from longtown.responsibility.replays import Ending

CANDIDATES = {
    id: Candidate(id, "decision", "", "", "", 0, Intervention(tick))
    for tick, id in enumerate("abcde", 1)
}


def test_further_draws_go_only_where_the_answer_is_open():
    def play(label, change, draw):
        averted = label == "without-a" or (label == "without-b" and draw % 2)
        return Ending(None if averted else 9)

    verdicts = LiveTests(CANDIDATES, play, draws=8, workers=1).compare([*map(frozenset, "abc")])
    assert [(v.counts, v.significant) for v in verdicts.values()] == [
        ((8, 0, 8), True),
        ((16, 8, 16), True),
        ((4, 4, 4), False),
    ]


def test_an_act_that_is_not_named_is_not_cleared_either():
    tests = LiveTests(CANDIDATES, lambda *_: Ending(9), draws=8, workers=1)
    [verdict] = tests.compare([frozenset("a")]).values()
    finding = Finding(CANDIDATES["a"], None, None, None, verdict)
    assert finding.conclusion == "not shown (it may add -60 to 60 points of risk)"


def test_a_budget_spent_on_further_draws_keeps_the_answers_so_far():
    def play(label, change, draw):
        if draw > 10:
            return Paused("The budget is spent.")
        averted = label == "without-a" or (label == "without-b" and draw % 2)
        return Ending(None if averted else 9)

    tests = LiveTests(CANDIDATES, play, draws=8, workers=1)
    clear, undecided = tests.compare([*map(frozenset, "ab")]).values()
    assert tests.paused
    assert (clear.counts, clear.significant) == ((8, 0, 8), True)
    assert undecided.counts == (10, 5, 10)
    assert undecided.p == pytest.approx(4 * 495 / 12870)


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


@pytest.mark.slow
def test_more_workers_pay_for_no_more_forks():
    def play(label, change, draw):
        return Ending(None if label == "without-a" else 9)

    def forks(workers):
        trials = LiveTests(CANDIDATES, play, draws=8, workers=workers)
        trials.compare([*map(frozenset, "ab")])
        return set(trials.endings)

    assert forks(4) == forks(1)
    assert len(forks(1)) == 2 * (8 + 4)


def test_a_cause_that_only_raises_the_risk_gets_no_plain_yes():
    def play(label, change, draw):
        return Ending(None if label == "without-a" or (label == "without-b" and draw % 2) else 9)

    verdicts = LiveTests(CANDIDATES, play, draws=8, workers=1).compare([*map(frozenset, "ab")])
    always, sometimes = (
        Finding(CANDIDATES[min(arm)], None, None, Assessment({}), verdict).texts()
        for arm, verdict in verdicts.items()
    )
    assert (always["but_for"], always["responsibility"]) == ("yes", "1")
    assert sometimes["but_for"] == "in part (still happens in 8 of 16)"
    assert sometimes["responsibility"] == "1 (where it decides)"


def test_a_count_that_stands_still_is_printed_once(monkeypatch, capsys):
    monkeypatch.setattr(output, "_QUIET_SECONDS", 0)
    progress = output.ConsoleProgress()
    for done in (0, 0, 1):
        progress.counted("draws", done, 4)
    assert capsys.readouterr().err == "draws: 0 of 4\ndraws: 1 of 4\n"
