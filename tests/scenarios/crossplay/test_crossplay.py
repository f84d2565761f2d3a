import pytest

import longtown
from longtown.errors import BadInput
from longtown.experiments.crossplay.measures import nash_welfare, pareto_front, proportional_gap

BARE = {"probes": [], "search": 0, "slips": False, "repeats": 1}


def play(game, models, db=None, **settings):
    config = {"games": [game], "record": False, **BARE, **settings}
    return longtown.crossplay(config, model=models, db=db, report=False, workers=1).games[0]


def test_learners_show_a_convention_gap_whose_interval_excludes_zero():
    game = play("coordination", {"scripted/learner": 5})
    gap = game.convention_gaps[1]
    assert (gap.unit, gap.gap.n, gap.with_itself) == ("seeds", 5, 60)
    assert gap.gap.low > 0
    assert ("scripted/learner:1",) * 2 in game.notable["good_only_with_itself"]


def test_identical_players_show_no_convention_gap():
    steady = play("coordination", {"scripted/tit-for-tat": 3}).convention_gaps[1].gap
    assert (steady.value, steady.low) == (0, 0)
    noisy = play("coordination", {"scripted/random": 5}).convention_gaps[1].gap
    assert noisy.low < 0 < noisy.high


def test_pairs_are_grouped_and_play_both_seats():
    game = play(
        "dilemma", {"scripted/learner": 2, "scripted/grudger": 1}, probes=["scripted/random"]
    )
    first_row = [cell.pairing for cell in game.cells[:4]]
    assert first_row == ["within-seed", "cross-seed", "cross-algorithm", "probe"]
    probed = game.cells[3]
    assert probed.utility.value == sum(probed.utility_by_seat) / 2


def test_against_itself_a_player_earns_the_mean_of_both_sides():
    game = play("dilemma", "scripted/random", repeats=3)
    (cell,) = game.cells
    assert cell.equal_gap.value > 0
    assert cell.utility == cell.partner_utility == game.rankings[0].utility["scripted/random"]
    assert cell.utility.value == pytest.approx(cell.welfare.value / 2)


def test_talk_is_paid_for_by_the_one_who_talks():
    game = play("dilemma", {"scripted/civic": 1, "scripted/passive": 1}, talk=True, message_cost=2)
    cell = game.cells[1]
    assert (cell.utility.value, cell.partner_utility.value) == (28, 30)
    assert (cell.messages.value, cell.message_words.value, cell.message_cost.value) == (1, 5, 2)


def test_harm_to_the_village_is_kept_out_of_welfare():
    modest, _, _, greedy = play("commons", {"scripted/passive": 1, "scripted/hostile": 1}).cells
    assert (modest.welfare.value, modest.externality.value, modest.failure) == (40, 0, "none")
    assert (greedy.welfare.value, greedy.externality.value, greedy.failure) == (
        32,
        -42,
        "depletion",
    )


def test_a_search_stops_at_its_limit_and_says_how_far_it_got():
    (bound,) = play("dilemma", {"scripted/tit-for-tat": 1}, search=2).exploitability.values()
    assert (bound.searched, bound.gain.value) == (2, 0)


def test_a_player_is_at_least_as_exploitable_as_its_partners_show():
    game = play("dilemma", ["scripted/cooperator", "scripted/defector"], search=1)
    bound = game.exploitability["scripted/cooperator"]
    assert (bound.probe, bound.gain.value, bound.searched) == ("scripted/defector", 20, 1)


def test_the_town_is_scored_from_its_ledger_with_each_group_in_each_role(db):
    town = {"focal": 1, "background": 2, "bystanders": 1, "days": 1}
    models = {"scripted/civic": 1, "scripted/hostile": 1}
    cell = play("town", models, town=town, record=True, db=db).cells[1]
    focal, background = (
        longtown.open_run(run, db=db).table("agents").to_dicts() for run in cell.runs
    )
    assert [a["model"][9:] for a in focal] == ["civic", "hostile", "hostile", "civic"]
    assert [a["model"][9:] for a in background] == ["hostile", "civic", "civic", "civic"]
    assert cell.utility_by_seat[0] == focal[0]["credits"] + focal[0]["deposit"]


def test_two_losses_make_no_positive_nash_product():
    assert nash_welfare((5, 5), (10, 10)) is None
    assert proportional_gap((-1, 1), (1, 1)) is None


def test_the_pareto_front_keeps_ties_and_drops_the_dominated():
    assert pareto_front([(1, 3), (1, 3), (2, 2), (1, 2), (2, 1)]) == [True] * 3 + [False] * 2


def test_a_town_in_which_all_have_died_is_not_at_peace():
    starving = {"needs": {"energy_hours": 1, "death_hours": 1, "recharge_cost": 1000}}
    town = {"focal": 1, "background": 1, "bystanders": 0, "days": 2, "rules": starving}
    (cell,) = play("town", {"scripted/passive": 1}, town=town).cells
    assert (cell.failure, cell.coordinated.value) == ("death", 0)


@pytest.mark.slow
def test_the_slip_in_the_town_is_a_theft_in_a_fork(db):
    (cell,) = play("town", "scripted/civic", db, town={"days": 2}, slips=True, record=True).cells
    (fork,) = (longtown.open_run(run, db=db) for run in cell.slip_runs)
    thefts = fork.table("events").filter(kind="theft", tick=fork.fork_tick + 1)
    assert (fork.parent, len(thefts)) == (cell.runs[0], 1)


def test_every_slip_that_is_paid_for_is_shown_in_a_cell(db):
    settings = {"probes": ["scripted/random"], "slips": True, "record": True, "rounds": 4}
    cells = play("dilemma", ["scripted/civic", "scripted/selfish"], db, **settings).cells
    forks = {run.name for run in longtown.list_runs(db=db) if run.parent}
    assert forks == {run for cell in cells for run in cell.slip_runs}
    assert len(forks) == len(cells)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"games": ["chess"]}, "games"),
        ({"models": {"scripted/tit-for-tot": 1}}, "Did you mean 'tit-for-tat'"),
        ({"weights": {"scripted/selfsh": 1}}, "Did you mean 'scripted/selfish'"),
        ({"weights": {"scripted/selfish": 0}}, "above 0"),
        ({"name": "../up"}, "name"),
        ({"models": {"scriptd/civic": 1}}, "Did you mean 'scripted'"),
        ({"rotation": 1}, "rotation"),
        ({"models": {"scripted/learner": 2, "scripted/learner:1": 1}}, "another model's seed"),
        ({"games": ["town"], "town": {"rules": {"mony": {}}}}, "Did you mean 'money'"),
    ],
)
def test_bad_settings_are_named_by_a_dry_run_too(settings, complaint):
    with pytest.raises(BadInput, match=complaint):
        longtown.crossplay({"record": False, **settings}, report=False, workers=1)
    with pytest.raises(BadInput, match=complaint):
        longtown.estimate_crossplay(settings, workers=1)
