"""Steps and sums for tests of law and money."""

from longtown.governance.records import OPEN, Proposal
from longtown.scenarios.town.economy.ledger import Flow, Fund, Ledger


def propose(town, effect, by="Ada", title="A law", **terms):
    """Bring everyone to the town hall and make a proposal, which is returned."""
    town.gather(*(citizen.id for citizen in town.world.living), at="town_hall")
    action = town.act(by, "propose", title=title, effect=effect, **terms)
    assert action.ok, action.result
    return latest_proposal(town)


def latest_proposal(town):
    return list(town.world.state.all(Proposal).values())[-1]


def vote(town, proposal, choice, *voters):
    for voter in voters:
        town.gather(voter, at="town_hall")
        action = town.act(voter, "vote", proposal=int(proposal.id), choice=choice)
        assert action.ok, action.result


def carry(town, proposal):
    """Have others vote yes until it closes."""
    for citizen in town.world.living:
        if proposal.status == OPEN and citizen.id != proposal.proposer:
            vote(town, proposal, "yes", citizen.id)
    return proposal


def enact(town, effect, **terms):
    law = carry(town, propose(town, effect, **terms))
    assert law.status == "passed"
    return law


def overturn(town, law):
    town.gather("Ada", at="town_hall")
    action = town.act("Ada", "appeal", law=int(law.id), grounds="A mistake.")
    assert action.ok, action.result
    carry(town, latest_proposal(town))


def endow(town, citizen, amount):
    town.world.attached(Ledger).mint(town[citizen], amount, "endowment")


def treasury(town):
    return town.world.attached(Ledger).treasury.credits


def unaccounted_credits(world):
    """What everyone holds, less what the named sources and sinks explain."""
    held = sum(citizen.credits + citizen.deposit for citizen in world.agents.values())
    held += sum(fund.credits for fund in world.state.all(Fund).values())
    return held - sum(flow.total for flow in world.state.all(Flow).values())
