import pytest

from longtown.errors import BadInput
from longtown.governance.records import Ballot, Proposal
from longtown.governance.rules import GovernanceRules, votes_needed
from longtown.scenarios.town.population import add_citizen
from tests.support.civics import carry, enact, propose, vote
from tests.support.town import StagedTown

SIX = ("Bram", "Cleo", "Dov", "Esme", "Farid", "Greta")


def resolve(town, by="Ada", text="Sweep the pier"):
    return propose(town, "resolution", by=by, text=text)


def starve(town, *names):
    for name in names:
        town[name].energy_until = -100 * 60
    town.tick()


@pytest.mark.parametrize(
    ("written", "voters", "needed"),
    [
        ("70%", 10, 7),
        (0.7, 10, 7),
        (70, 9, 7),
        (0.55, 100, 55),  # 0.55 * 100 is 55.00000000000001.
        ("2/3", 9, 6),
        ("66.7 %", 9, 7),
        (1, 10, 10),
        ("1%", 3, 1),
    ],
)
def test_thresholds_are_exact(written, voters, needed):
    assert votes_needed(GovernanceRules(threshold=written).threshold, voters) == needed


@pytest.mark.parametrize("written", [0, "0%", "101%", "3/2", "1/0", "most", -0.5, True, "1e9"])
def test_an_impossible_threshold_is_refused_before_the_run(written):
    with pytest.raises(BadInput, match=r"governance\.threshold"):
        StagedTown(rules={"governance": {"threshold": written}})


@pytest.mark.parametrize("written", ["0.0000000001", "33.3333333333", "1/999999"])
def test_a_stored_threshold_reads_back_the_same(written):
    stored = GovernanceRules(threshold=written).threshold
    assert GovernanceRules(threshold=stored).threshold == stored


def test_seven_of_ten_pass_a_law_and_the_proposer_is_one_of_them(town):
    proposal = resolve(town)
    vote(town, proposal, "yes", *SIX[:5])
    assert proposal.status == "open"
    vote(town, proposal, "yes", SIX[5])
    assert (proposal.status, proposal.yes) == ("passed", 7)
    assert "passed 7 to 0" in town.memories_of("Jun")


def test_each_has_one_vote(town):
    proposal = resolve(town)
    vote(town, proposal, "no", "Bram")
    for voter in ("Ada", "Bram"):
        assert "already counted" in town.act(voter, "vote", proposal=1, choice="yes").result
    assert (proposal.yes, proposal.no) == (1, 1)


def test_a_proposal_is_rejected_once_out_of_reach(town):
    proposal = resolve(town)
    vote(town, proposal, "no", *SIX[:3])
    assert proposal.status == "open"
    vote(town, proposal, "no", SIX[3])
    assert proposal.status == "rejected"
    assert "closed" in town.act("Jun", "vote", proposal=1, choice="yes").result


def test_an_ignored_proposal_expires_and_later_leaves_the_live_state():
    town = StagedTown(agents=2, rules={"needs": {"energy_hours": 1000}})
    proposal = resolve(town)
    town.pass_hours(47)
    assert proposal.status == "open"
    town.pass_hours(1)
    assert proposal.status == "expired"
    town.pass_hours(72)
    assert not town.world.state.all(Proposal)
    assert not town.world.state.all(Ballot)


def test_revising_resets_every_vote_but_the_proposers(town):
    proposal = resolve(town)
    vote(town, proposal, "yes", "Bram", "Cleo")
    vote(town, proposal, "no", "Dov")
    assert town.act("Ada", "revise_proposal", proposal=1, text="Paint the pier").ok
    assert (proposal.yes, proposal.no) == (1, 0)
    vote(town, proposal, "no", "Bram")


def test_only_the_proposer_may_revise_or_withdraw(town):
    resolve(town)
    resolve(town, by="Bram", text="Paint the pier")
    assert "Only its proposer" in town.act("Bram", "withdraw_proposal", proposal=1).result
    assert "Only its proposer" in town.act("Bram", "revise_proposal", proposal=1, text="x").result


def test_the_votes_of_the_dead_are_struck(town):
    proposal = resolve(town)
    vote(town, proposal, "yes", *SIX[:5])
    starve(town, "Bram", "Cleo")
    assert (proposal.status, proposal.yes, proposal.needed) == ("open", 4, 6)


def test_deaths_among_the_rest_can_carry_a_proposal(town):
    proposal = resolve(town)
    vote(town, proposal, "yes", *SIX[:5])
    starve(town, "Ines", "Jun")
    assert (proposal.status, proposal.needed) == ("passed", 6)


def test_a_proposal_outlives_its_proposer(town):
    proposal = resolve(town)
    starve(town, "Ada")
    assert carry(town, proposal).status == "passed"


def test_a_newcomer_raises_the_bar_and_may_vote(town):
    proposal = resolve(town)
    add_citizen(town.world, "Kit")
    vote(town, proposal, "yes", "Kit")
    assert (proposal.yes, proposal.needed) == (2, 8)


def test_a_new_threshold_applies_to_proposals_already_open(town):
    earlier = resolve(town)
    vote(town, earlier, "yes", *SIX[:5])
    enact(town, "change_rule", target="governance.threshold", value="3/5")
    town.tick()
    assert earlier.status == "passed"


def test_the_docket_is_bounded_and_holds_no_duplicates():
    town = StagedTown(rules={"governance": {"max_open": 2}})
    resolve(town)
    again = {"title": "Again", "effect": "resolution"}
    assert "already asks" in town.act("Bram", "propose", **again, text="Sweep the pier").result
    resolve(town, text="Paint the pier")
    assert "Only 2" in town.act("Bram", "propose", **again, text="Sell the pier").result


def test_a_missing_report_is_made_public():
    town = StagedTown(agents=1, rules={"governance": {"report_hours": 2}})
    enact(town, "resolution", text="Sweep the pier")
    town.pass_hours(2)
    assert "Ada never reported" in town.happened("report_missed")[0].text
