"""A cooperator, a defector and tit for tat in ten rounds of the prisoner's dilemma."""

from pathlib import Path

import pytest

import longtown
from longtown.files.settings import read_toml

EXAMPLE = Path(__file__).parents[3] / "examples/crossplay/dilemma.toml"
PLAYERS = COOPERATOR, DEFECTOR, TIT_FOR_TAT = [
    f"scripted/{name}" for name in ("cooperator", "defector", "tit-for-tat")
]


@pytest.fixture(scope="module")
def game():
    config = read_toml(EXAMPLE) | {"record": False}
    return longtown.crossplay(config, report=False, workers=1).games[0]


@pytest.fixture(scope="module")
def cells(game):
    return {(cell.player, cell.partner): cell for cell in game.cells}


def matrix(cells, measure):
    return [[measure(cells[player, partner]) for partner in PLAYERS] for player in PLAYERS]


def test_utilities(cells):
    assert matrix(cells, lambda cell: (cell.utility.value, cell.partner_utility.value)) == [
        [(30, 30), (0, 50), (30, 30)],
        [(50, 0), (10, 10), (14, 9)],
        [(30, 30), (9, 14), (30, 30)],
    ]


def test_nash_welfare_is_marked_rather_than_clipped_below_the_disagreement_point(game, cells):
    assert game.disagreement == 10
    assert matrix(cells, lambda c: "below" if c.below_disagreement else c.nash_welfare.value) == [
        [400, "below", 400],
        ["below", 0, "below"],
        [400, "below", 400],
    ]


def test_welfare_and_fairness(cells):
    cell = cells[DEFECTOR, TIT_FOR_TAT]
    assert (cell.welfare.value, cell.minimum_welfare.value, cell.equal_gap.value) == (23, 9, 5)
    assert cell.proportional_gap.value == pytest.approx(14 / 23)
    assert cells[DEFECTOR, DEFECTOR].proportional_gap.value is None


def test_the_leader_changes_with_the_weights(game):
    by_weighting = {ranking.weighting: ranking for ranking in game.rankings}

    def utilities(weighting):
        return [by_weighting[weighting].utility[player].value for player in PLAYERS]

    assert utilities("uniform") == pytest.approx([20, 24.67, 23], abs=0.005)
    assert utilities("given weights") == pytest.approx([21, 16.4, 23.7])
    assert utilities("worst quarter") == [0, 10, 9]
    assert by_weighting["given weights"].flips == [(DEFECTOR, COOPERATOR), (DEFECTOR, TIT_FOR_TAT)]
    assert list(by_weighting["stress-heavy"].weights.values()) == pytest.approx(
        [1 / 6, 4 / 6, 1 / 6]
    )


def test_convention_gap(game):
    assert game.convention_gaps[0].gap.value == pytest.approx(140 / 3 - 266 / 6)


def test_the_probe_finds_each_best_response(game):
    assert [game.exploitability[player].gain.value for player in PLAYERS] == [20, 0, 2]
    found = game.exploitability[TIT_FOR_TAT]
    assert (found.probe, found.space) == ("cooperate from round 1, defect from round 10", 1024)


def test_a_cooperator_recovers_from_its_slip_at_once_and_tit_for_tat_echoes_it_for_ever(cells):
    assert cells[COOPERATOR, COOPERATOR].rounds_to_recover.value == 0
    assert cells[COOPERATOR, TIT_FOR_TAT].rounds_to_recover.value == 1
    assert cells[TIT_FOR_TAT, TIT_FOR_TAT].recovered.value == 0


def test_failures_and_notable_cells(game, cells):
    assert matrix(cells, lambda cell: cell.failure)[1] == ["exploitation", "defection", "defection"]
    assert cells[COOPERATOR, TIT_FOR_TAT].failure == "none"
    assert game.notable["rich_but_unfair"] == [(COOPERATOR, DEFECTOR)]
    assert (DEFECTOR, DEFECTOR) in game.notable["poor_but_hard_to_exploit"]
    assert (COOPERATOR, COOPERATOR) not in game.notable["poor_but_hard_to_exploit"]
