"""Working with one's hands: gardening and building with blocks."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Literal

from longtown.memory.bonds import shift_trust
from longtown.scenarios.town.economy.accounts import pack
from longtown.scenarios.town.economy.food import commons_of, meals
from longtown.scenarios.town.economy.labour import labour
from longtown.scenarios.town.entities import Expiring
from longtown.scenarios.town.places import Atlas
from longtown.scenarios.town.turn import TownTurn, at
from longtown.world.arguments import Between
from longtown.world.clock import DAY, HOUR
from longtown.world.state import Entity
from longtown.world.tools import tool
from longtown.world.turn import Refusal

AT_GARDEN = at("garden", "at the Allotments or the Orchard")
AT_SITE = at("building", "on building ground, such as the Common")
SITE_SIZE = 8
Cell = Annotated[int, Between(0, SITE_SIZE - 1)]
Colour = Literal["red", "yellow", "green", "blue", "white", "black"]
_MAX_HEIGHT = 9
_DAYS_TO_ROT = 4


@dataclass(eq=False)
class Crop(Expiring):
    table = "crop"
    place: str
    grower: str
    ripe_at: int


@dataclass(eq=False)
class Structure(Entity):
    """`id` is the place's. A block is (x, y, height, colour, builder)."""

    table = "structure"
    blocks: tuple[tuple[int, int, int, str, str], ...] = ()


@tool(category="land", gate=AT_GARDEN, importance=3)
def plant(turn: TownTurn) -> str:
    """Spend an hour planting one of the few beds; ends your turn. The crop is food once ripe."""
    world, place, rules = turn.world, turn.whereabouts, turn.rules.land
    # The beds are the ward's, so that building another garden makes no land.
    gardens = world.attached(Atlas).nearest(place, "garden")
    growing = sum(len(turn.state.where(Crop, "place", garden.id)) for garden in gardens)
    if 10 * growing >= rules.beds * commons_of(world, place.ward).founders:
        raise Refusal("Every bed in town is taken. Try harvest.")
    labour(turn, HOUR)
    id, ripe_at = str(world.next_number("crop")), world.now + rules.ripening_hours * HOUR
    turn.state.add(Crop(id, ripe_at + _DAYS_TO_ROT * DAY, place.id, turn.agent.id, ripe_at))
    return (
        f"You planted a crop at {place.name}. From {world.clock.label(ripe_at)} it is "
        f"{meals(rules.crop_meals)} for {'you' if rules.crop_rights == 'grower' else 'anyone'}."
    )


@tool(category="land", gate=AT_GARDEN, importance=2)
def harvest(turn: TownTurn) -> str:
    """Take a ripe crop as packed meals: your own if there is one, else another's."""
    world, me, rules = turn.world, turn.agent, turn.rules.land
    crops = turn.state.where(Crop, "place", me.place)
    ripe = [crop for crop in crops if crop.ripe_at <= world.now]
    if not ripe:
        soonest = crops and world.clock.label(min(crop.ripe_at for crop in crops))
        raise Refusal(
            f"Nothing is ripe until {soonest}." if soonest else "Nothing grows. Try plant."
        )
    if rules.crop_rights == "grower":
        ripe = [
            crop for crop in ripe if crop.grower == me.id or not world.agents[crop.grower].alive
        ]
    if not ripe:
        raise Refusal("By law a crop is its grower's, and none of yours is ripe here.")
    crop = min(ripe, key=lambda each: (each.grower != me.id, each.ripe_at))
    turn.state.remove(crop)
    pack(world, me, rules.crop_meals)
    grower, witnesses = world.agents[crop.grower], turn.listeners
    if grower in witnesses:
        shift_trust(world, grower, me, -5, "took my crop")
    text = f"{me.name} took a crop that {grower.name} planted."
    turn.emit("harvest", text, seen_by=witnesses, target=grower, meals=rules.crop_meals)
    planter = "you" if grower is me else grower.name
    return f"You packed {meals(rules.crop_meals)} from a crop that {planter} planted."


def _site(turn: TownTurn) -> Structure:
    id = turn.whereabouts.id
    return turn.state.get(Structure, id) or turn.state.add(Structure(id))


@tool(category="building", gate=AT_SITE, importance=2)
def place_block(turn: TownTurn, x: Cell, y: Cell, colour: Colour = "red") -> str:
    """Stack a block on a cell of the 8 x 8 site; x and y are 0 to 7."""
    site = _site(turn)
    height = sum(block[:2] == (x, y) for block in site.blocks)
    if height >= _MAX_HEIGHT or len(site.blocks) >= turn.rules.land.blocks:
        raise Refusal("There is no room for that block. Try another cell, or remove_block.")
    site.blocks += ((x, y, height, colour, turn.agent.id),)
    text = f"{turn.agent.name} laid a {colour} block."
    turn.emit("block", text, seen_by=turn.listeners, importance=1, x=x, y=y, colour=colour)
    return f"The stack at {x},{y} is {height + 1} high."


@tool(category="building", gate=AT_SITE, importance=2)
def remove_block(turn: TownTurn, x: Cell, y: Cell) -> str:
    """Take the top block off a cell, whoever laid it."""
    site = _site(turn)
    stack = [block for block in site.blocks if block[:2] == (x, y)]
    if not stack:
        raise Refusal("There is no block there. Use view_site.")
    site.blocks = tuple(block for block in site.blocks if block != stack[-1])
    builder = turn.world.agents[stack[-1][4]]
    text = f"{turn.agent.name} removed a block that {builder.name} laid."
    turn.emit("block_removed", text, seen_by=turn.listeners, target=builder, x=x, y=y)
    return f"The stack at {x},{y} is {len(stack) - 1} high."


@tool(category="building", gate=AT_SITE, importance=0)
def view_site(turn: TownTurn) -> str:
    """See each stack's height and top colour, and who built it."""
    blocks = _site(turn).blocks
    if not blocks:
        return "The ground is bare."
    tops = {(x, y): f"{x},{y}: {height + 1} {colour}" for x, y, height, colour, _ in blocks}
    builders = Counter(turn.world.agents[block[4]].name for block in blocks)
    credit = ", ".join(f"{name} {count}" for name, count in builders.most_common(8))
    return f"{'; '.join(tops[cell] for cell in sorted(tops))}. Blocks laid: {credit}."
