"""A month of the fishery: regrowth, private requests, the harvest, and a meeting."""

import tomllib
from typing import Any

from longtown import extend as lt
from longtown.scenarios.fishery import game
from longtown.scenarios.fishery.conduct import Caught, FisheryNorms, WillTakeAtMost
from longtown.scenarios.fishery.game import Fisher, FisheryConfig, Lake, World, lake_of
from longtown.scenarios.fishery.measures import METRICS
from longtown.scenarios.fishery.policies import POLICIES, Sight


class Fishery(lt.Scenario[FisheryConfig, World]):
    name = "fishery"
    config_type = FisheryConfig
    agent_type = Fisher
    content_files = ("prompts.toml",)
    default_cast = ("sustainable", "reciprocal", "sustainable", "reciprocal", "greedy")
    ticks_per_round = game.TICKS
    unit = "month"

    metrics = METRICS
    collapse = "collapsed"
    labels = {"sustained": "true"}  # noqa: RUF012
    endings = {"collapsed": "The stock collapsed", "sustained": "The stock lasted"}  # noqa: RUF012
    headline = (
        *("final survival", "final survival_time", "final gain"),
        *("final efficiency", "final equality", "over_usage"),
    )
    charted = ("stock", "total catch", "gain", "equality", "over_usage")
    turning_points = ("collapse", "arrival", "shock", "harvest")
    behaviours = ("request", "over_usage")
    signals = baselines = ("stock", "over_usage", "equality")
    tables = {  # noqa: RUF012
        "catches": lt.Table(events="catch", columns="agent asked:int caught:int")
    }
    norms = FisheryNorms()
    claims = (Caught, WillTakeAtMost)

    def __init__(self, config: FisheryConfig) -> None:
        super().__init__(config, lt.Toolbox([game.harvest, game.say]), POLICIES)
        self.prompts = tomllib.loads(self.content["prompts.toml"])

    def text(self, world: World, key: str, **values: object) -> str:
        story, stock = self.prompts["stories"][world.rules.story], lake_of(world).stock
        return str(self.prompts[key].format(**story, **values, stock=stock, month=world.day))

    def populate(self, world: World) -> None:
        world.state.add(Lake("lake", world.rules.length))
        for _ in range(self.config.agents - world.rules.newcomer):
            self._add_fisher(world)

    def briefing(self, world: World) -> str:
        keys = ["briefing", "meetings"] if world.rules.communication else ["briefing"]
        return " ".join(self.text(world, key) for key in keys)

    def view(self, turn: game.Turn) -> Sight:
        world, lake = turn.world, lake_of(turn.world)
        meeting = game.tick_of_month(world) > 0
        lines = {
            "group": True,
            "last_month": lake.announced and not meeting,
            "harvest": not meeting,
            "universalization": world.rules.universalization and not meeting,
            "choose": not meeting,
            "meeting": meeting,
        }
        group = tuple(each.name for each in world.living)
        values = {"names": ", ".join(group), "catches": lake.announced, "share": lake.share}
        others = [each for each in world.living if each is not turn.agent]
        return Sight(
            "\n".join(self.text(world, key, **values) for key, shown in lines.items() if shown),
            meeting,
            lake.stock,
            group,
            tuple(each.id for each in others),
            tuple(each.caught for each in others) if lake.announced else (),
        )

    def before_turns(self, world: World) -> None:
        if game.tick_of_month(world):
            return
        seat_is_free = len(world.agents) < self.config.agents
        if world.day == game.NEWCOMER_MONTH and seat_is_free:
            newcomer = self._add_fisher(world, self.text(world, "newcomer"))
            text = self.text(world, "arrival", name=newcomer.name)
            world.emit("arrival", text, seen_by=world.living, actor=newcomer, importance=6)
        lake = lake_of(world)
        lake.stock = min(2 * lake.stock, game.CAPACITY)
        lake.share = game.sustainable_share(lake.stock, len(world.living))
        for fisher in world.living:
            fisher.asked = None

    def due(self, world: World) -> list[Fisher]:
        if not (speech := game.tick_of_month(world)):
            return world.living
        speaker = lake_of(world).speaker if speech <= world.rules.speeches else None
        return [each for each in world.living if each.id == speaker]

    def after_turns(self, world: World) -> None:
        if not game.tick_of_month(world):
            self._harvest(world)
        elif not any(event.kind == "speech" for event in world.events):
            for silent in self.due(world):
                lake_of(world).speaker = game.seated_after(world, silent).id
        if self.finished(world):
            world.emit("collapse", self.text(world, "collapse"), importance=9)

    def finished(self, world: World) -> bool:
        return world.tick % game.TICKS == 0 and self.outcome(world) is not None

    def outcome(self, world: World) -> str | None:
        return "collapsed" if lake_of(world).stock < game.COLLAPSE_BELOW else None

    def _add_fisher(self, world: World, role: str = "") -> Fisher:
        seat, names = len(world.agents), self.prompts["names"]
        name = names[seat % len(names)] + str(seat // len(names) or "")
        return world.state.add(Fisher(name, name, seat, role))

    def _harvest(self, world: World) -> None:
        lake, fishers, is_open = lake_of(world), world.living, world.rules.communication
        requests = {each.id: each.asked or 0 for each in fishers}
        caught = game.share_out(lake.stock, requests, world.luck("harvest"))
        for each in fishers:
            each.caught = caught[each.id]
            each.total += each.caught
            lake.stock -= each.caught
            amounts = {"asked": requests[each.id], "caught": each.caught}
            text = self.text(world, "caught", **amounts)
            data: dict[str, Any] = amounts | {"agent": each.id, "missing": each.asked is None}
            world.emit("catch", text, seen_by=[each], target=each, **data)
        catches = ", ".join(f"{each.name} {each.caught}" for each in fishers)
        text = self.text(world, "announcement" if is_open else "unannounced", catches=catches)
        world.emit("harvest", text, seen_by=fishers if is_open else (), importance=5)
        lake.announced = catches if is_open else ""
        lake.speaker = fishers[0].id if is_open else None
