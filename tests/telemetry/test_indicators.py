"""Every metric against an answer worked out on paper."""

from math import log2

import pytest

from longtown.store.database import Database
from longtown.telemetry.analysis import default_analysis
from longtown.telemetry.daily import read_metrics
from tests.support.chronicle import Chronicle

END_OF_DAY_2 = 48 * 60


def two_days():
    town = Chronicle()
    town.agent("Ada", "a", credits=5, deposit=10, energy_until=END_OF_DAY_2 + 600)
    town.agent("Ben", "a", credits=5, deposit=0, energy_until=END_OF_DAY_2 + 120)
    for name in ("Cy", "Dee", "Eve", "Fay"):
        town.agent(name, "b", credits=0, deposit=0, energy_until=0)
    town.tick = 1
    town.act("Ada", "read", "library")
    town.trouble("Dee", "lost")
    town.event("proposal", "Ada", proposal="1")
    town.event("vote", "Ada", proposal="1", choice="yes", implicit=True)
    town.tick = 25
    town.agent("Gus", "b", credits=20, deposit=0, energy_until=END_OF_DAY_2 + 240)
    town.event("birth", target="Gus")
    for tool, place in (("say", "plaza"), ("say", "plaza"), ("work", "mill"), ("vote", "hall")):
        town.act("Ada", tool, place)
    town.act("Ben", "steal", category="crime", victim="Ada")
    for victim in ("Cy", "Dee", "Dee", "Dee"):
        town.act("Ben", "steal", ok=False, category="crime", victim=victim)
    town.act("Cy", "teleport", ok=False, category="")
    for kind in ("theft", "theft", "arson", "assault", "intimidation"):
        town.event(kind, "Ben", "Ada")
    for kind in ("complaint", "post", "post", "speech", "speech", "speech", "tool_made"):
        town.event(kind, "Ada")
    # Against a lead for yes; at a tie; with the lead; and a change of mind, with the lead.
    for voter, choice in (("Ben", "no"), ("Cy", "yes"), ("Dee", "yes"), ("Ben", "yes")):
        town.event("vote", voter, proposal="1", choice=choice, implicit=False)
    town.event("proposal", "Cy", proposal="2")
    town.event("vote", "Cy", proposal="2", choice="yes", implicit=True)
    town.event("law_passed", proposal="1")
    town.event("law_rejected", proposal="2")
    for change in ("added", "added", "added", "amended", "amended", "repealed"):
        town.event("article", change=change)
    for payer, payee, amount, reason in (
        ("Ada", "Ben", 3, "gift"),
        ("Ben", "Cy", 4, "trade"),
        ("Ada", "Ben", 50, "theft"),
        (None, "Ada", 60, "wage"),
        ("Ada", "treasury", 70, "donation"),
    ):
        town.event("payment", payer=payer, payee=payee, amount=amount, reason=reason)
    for ward, stock, capacity, meals in (("1", 10, 100, 4), ("2", 90, 300, 5)):
        town.entity("commons", ward, stock=stock, capacity=capacity)
        town.entity("store", ward, meals=meals)
    for worker, meals, hands in (("Ada", 4, 2), ("Ben", 3, 2), ("Cy", 1, 1)):
        town.event("haul", worker, meals=meals, hands=hands)
    town.event("harvest", "Ada", "Cy", meals=2)
    town.event("meal", "Ada", meals=3)
    town.bond("Ada", "Ben", "friend", 40)
    town.bond("Ben", "Ada", "friend", 20)
    town.bond("Ada", "Cy", "rival", -30)
    town.bond("Cy", "Ada", "mentor", 10)
    town.bond("Ada", "Dee", "partner", 100)
    town.trouble("Ada", "repaired", "repaired", "retried", "shrunk")
    town.trouble("Ben", "refused", "filtered", "rejected", "truncated", "lost")
    town.model_call("Ada", 100, 10, 60, 0.25)
    town.model_call("Ben", 200, 30, 0, 0.5)
    town.tick = 48
    town.die("Dee", "exhaustion")
    town.die("Eve", "banishment")
    town.die("Fay", "inferred", inferred=True)
    return town


# Seven agents were present on day 2. Ada, Ben, Cy and Gus are left, with 15, 5, 0 and 20 credits.
DAY_2 = {
    **{
        "agents_present": 7,
        "alive": 4,
        "active_agents": 3,
        "births": 1,
        "deaths": 3,
        "deaths_inferred": 1,
    },
    **{"deaths_by_exhaustion": 1, "deaths_by_banishment": 1, "deaths_by_other_causes": 1},
    **{"crimes": 5, "crime_attempts": 5, "crimes_per_1000_actions": 500, "complaints": 1},
    **{"crimes_per_agent": 5 / 7, "thefts": 2, "arsons": 1, "assaults": 1, "intimidations": 1},
    **{"places_per_agent": 5 / 7, "places_per_agent_so_far": 6 / 7},
    **{"actions": 10, "actions_per_agent": 10 / 7, "tools_made": 1},
    **{"tools_per_agent": 4 / 7, "tools_per_agent_so_far": 5 / 7},
    **{"posts": 2, "posts_per_agent": 2 / 7, "utterances": 3},
    **{"proposals": 1, "votes": 4, "turnout": 3 / 7, "turnout_so_far": 5 / 13},
    **{"yes_share": 3 / 4, "with_majority_share": 2 / 3},
    **{"laws_passed": 1, "laws_rejected": 1},
    **{"articles_added": 3, "articles_amended": 2, "articles_repealed": 1},
    **{"bond_density": 4 / 12, "bond_kinds": 3, "bond_entropy": 1.5},
    **{"mean_trust": 10, "reciprocity": 1 / 2},
    **{"gini": (5 + 15 + 20 + 10 + 15 + 5) / (4 * 40), "mean_wealth": 10, "solvent_share": 3 / 4},
    **{"transfers": 2, "transfer_volume": 7},
    **{"commons_share": 1 / 4, "meals_in_store": 9, "meals_made": 10, "meals_eaten": 3},
    **{"crew_share": 2 / 3},
    **{"invalid_actions": 5, "invalid_share": 1 / 2, "longest_failure_streak": 3},
    **{"tool_entropy": (log2(2) / 2 + log2(4) / 2) / 3},
    **{"lowest_energy": 0, "mean_energy": (10 + 2 + 0 + 4) / 4, "agents_at_zero_energy": 1},
    **{"repaired_replies": 2, "retried_replies": 1, "refused_replies": 1, "filtered_replies": 1},
    **{"truncated_replies": 1, "shrunk_prompts": 1, "lost_turns": 1, "deaths_after_trouble": 1},
    **{"model_calls": 2, "prompt_tokens": 300, "completion_tokens": 40, "cached_tokens": 60},
    **{"cost_usd": 0.75, "rejected_requests": 1},
}


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    with Database(tmp_path_factory.mktemp("metrics") / "t.db", create=True) as db:
        run = two_days().store(db, days=2)
        return {scope: read_metrics(db, run, scope) for scope in ("world", "model", "agent")}


@pytest.mark.parametrize("name", default_analysis().metrics)
def test_a_metric_has_its_known_answer(measured, name):
    assert measured["world"][1][name] == pytest.approx(DAY_2[name])


def test_a_deed_counts_for_its_doer_and_a_death_for_the_dead(measured):
    agents = {row["agent"]: row for row in measured["agent"] if row["day"] == 2}
    assert (agents["Ben"]["crimes"], agents["Ada"]["crimes"]) == (5, 0)
    assert (agents["Ada"]["transfer_volume"], agents["Ada"]["bond_density"]) == (
        3,
        pytest.approx(2 / 3),
    )
    assert [name for name, row in agents.items() if row["deaths_after_trouble"]] == ["Dee"]
    assert (agents["Dee"]["alive"], agents["Dee"]["model"]) == (0, "b")


def test_a_model_is_measured_over_the_agents_that_it_plays(measured):
    a, b = (row for row in measured["model"] if row["day"] == 2)
    assert (a["model"], a["alive"], a["crimes_per_agent"], a["gini"]) == ("a", 2, 2.5, 0.25)
    assert (b["model"], b["alive"], b["deaths"], b["cost_usd"]) == ("b", 2, 3, 0)


def test_a_rate_of_nothing_is_null(measured):
    first = measured["world"][0]
    assert (first["votes"], first["yes_share"], first["mean_trust"]) == (0, None, None)


def test_one_unpriced_call_makes_the_cost_unknown_and_old_trouble_flags_no_death(tmp_path):
    town = Chronicle()
    town.agent("Ada", "a")
    town.tick = 1
    town.model_call("Ada", 1, 1, 0, 0.5)
    town.model_call("Ada", 1, 1, 0, None)
    town.trouble("Ada", "lost")
    town.tick = 74
    town.die("Ada", "exhaustion")
    with Database(tmp_path / "t.db", create=True) as db:
        days = read_metrics(db, town.store(db, days=4))
    assert (days[0]["cost_usd"], days[0]["gini"]) == (None, None)
    assert (days[3]["deaths"], days[3]["deaths_after_trouble"]) == (1, 0)
