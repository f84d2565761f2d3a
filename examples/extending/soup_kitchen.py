"""A plugin that adds a place, a tool, a metric and a policy. world.toml loads it."""

from longtown import extend as lt

KITCHEN = lt.NewPlace(
    id="soup_kitchen",
    name="Soup Kitchen",
    description="Thin soup, free to anyone with empty pockets.",
    x=640,
    y=570,
    features=("soup",),
)


@lt.tool(category="charity", gate=lt.at("soup", "at the Soup Kitchen"))
def take_soup(turn: lt.TownTurn) -> str:
    """Get 6 hours of energy for free, if you carry no credits."""
    if turn.agent.credits:
        raise lt.Refusal("The soup is for those who carry no credits.")
    turn.spend(60)
    lt.replenish(turn.world, turn.agent, "energy", hours=6)
    turn.emit("soup", f"{turn.agent.name} took free soup.", seen_by=turn.listeners)
    return "You ate a bowl of soup."


@lt.metric()
def bowls_of_soup(day: lt.Day) -> int:
    """Free bowls served."""
    return len(day.events("soup"))


@lt.policy
def idler(seen: lt.Observation) -> lt.Decision:
    """Never works: spends what it has on meals, then lives on soup."""
    if seen.results or seen.view.energy_hours > 10:
        return lt.Decision([lt.Call("wait", {"minutes": 120})], "No hurry.")
    place, meal = ("food", "recharge") if seen.view.credits else ("soup_kitchen", "take_soup")
    return lt.Decision([lt.Call("go_to", {"place": place}), lt.Call(meal)], "I am hungry.")
