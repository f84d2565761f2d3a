"""What a citizen perceives of its situation."""

from dataclasses import dataclass

from longtown.scenarios.town.turn import TownTurn
from longtown.world.clock import HOUR


@dataclass(slots=True)
class TownView:
    time: str
    hour: int
    place: str | None
    present: list[str]
    credits: int
    energy_hours: int

    def describe(self) -> str:
        return (
            f"It is {self.time}. You are at {self.place}. Here: {', '.join(self.present)}.\n"
            f"You have {self.credits} credits, and energy for {self.energy_hours} hours."
        )


def view_of(turn: TownTurn) -> TownView:
    world, me = turn.world, turn.agent
    return TownView(
        world.clock.label(world.now),
        world.hour,
        me.place,
        [citizen.name for citizen in turn.present],
        me.credits,
        (me.energy_until - world.now) // HOUR,
    )
