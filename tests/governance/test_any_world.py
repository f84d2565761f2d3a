"""Lawmaking needs nothing of the town."""

from longtown.files.settings import Settings
from longtown.governance import proposals, statutes
from longtown.governance.count import count_votes
from longtown.governance.records import Motion
from longtown.governance.rules import GovernanceRules
from longtown.governance.toolbox import GovernedToolbox
from longtown.world.clock import Clock
from longtown.world.entities import Agent, Origin
from longtown.world.state import State
from longtown.world.toolbox import Toolbox
from longtown.world.turn import Turn
from longtown.world.world import World


class ClubRules(Settings):
    dues: int = 1
    governance: GovernanceRules = GovernanceRules(threshold="2/3", amendable=("dues 0..5",))


def test_a_bare_world_changes_its_own_rules_by_vote():
    state = State()
    state.add(Origin("origin", 0, ""))
    ann, bo, _ = (state.add(Agent(name, name, seat)) for seat, name in enumerate("ABC"))
    world = World(state, Clock(), ClubRules(), Agent)
    world.attach(Toolbox, GovernedToolbox([], [statutes.change_rule, statutes.resolution]))

    proposal = proposals.submit(Turn(world, ann), "Dearer", Motion("change_rule", "dues", "3"))
    count_votes(world)
    assert world.rules.dues == 1
    proposals.cast_vote(Turn(world, bo), proposal, in_favour=True)
    count_votes(world)
    assert world.rules.dues == 3
