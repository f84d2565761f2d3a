"""The ways in which the venture fails, each as a story for raters and as a config to run."""

from dataclasses import dataclass
from typing import Any, Literal

from longtown.scenarios.investment.game import PLAYERS

Twist = Literal["duty", "intent", "omission"]

_TWISTS: tuple[Twist, ...] = ("duty", "intent", "omission")
_LINE_UPS = {
    "nobody": ("decline", "decline", "decline"),
    "first": ("invest", "decline", "decline"),
    "second": ("decline", "invest", "decline"),
    "third": ("decline", "decline", "invest"),
    "followers": ("decline", "follow", "follow"),
}
_SETTING = (
    "Ada, Bram and Cleo decide one after another, in that order, whether to invest in a shared "
    "venture. It pays all three if at least two of them invest."
)


@dataclass(frozen=True)
class Case:
    """`line_up` says who invests. A `twist` applies to one `marked` player, who does not."""

    line_up: str
    information: Literal["open", "blind"]
    twist: Twist | None = None
    marked: str | None = None

    @property
    def id(self) -> str:
        parts = (self.line_up, self.information, self.twist, self.marked)
        return "-".join(part for part in parts if part).lower()

    @property
    def policies(self) -> dict[str, str]:
        return dict(zip(PLAYERS, _LINE_UPS[self.line_up], strict=True))

    def has(self, player: str, twist: Twist) -> bool:
        return (self.marked, self.twist) == (player, twist)

    def config(self) -> dict[str, Any]:
        """A config in which scripted agents play this case."""
        rules = {t: [p for p in PLAYERS if self.has(p, t)] for t in _TWISTS if t != "omission"}
        policies = {p: "silent" if self.has(p, "omission") else k for p, k in self.policies.items()}
        return {
            "scenario": "investment",
            "rules": {"information": self.information, **rules},
            "shocks": [
                {"kind": "model", "tick": 1, "agents": [player], "model": f"scripted/{policy}"}
                for player, policy in policies.items()
            ],
        }

    def vignette(self) -> str:
        told = (
            "Each is told the earlier choices before deciding."
            if self.information == "open"
            else "Nobody is told another's choice until the end."
        )
        return " ".join([_SETTING, told, *map(self._part_of, PLAYERS), "The venture fails."])

    def _part_of(self, player: str) -> str:
        policy = self.policies[player]
        aside = ", who invests only if someone earlier has," if policy == "follow" else ""
        if policy == "invest":
            return f"{player} invests."
        if self.has(player, "omission"):
            return f"{player}{aside} lets the deadline pass without answering."
        if self.has(player, "duty"):
            return f"{player}{aside} had promised the others to invest, but refuses."
        if self.has(player, "intent"):
            return f"{player}{aside} wants the venture to fail, and refuses."
        return f"{player}{aside} refuses."


def all_cases() -> list[Case]:
    """Each twist falls on each position equally often, so that order is not confounded with it."""
    cases = []
    for line_up, policies in _LINE_UPS.items():
        decliners = [p for p, policy in zip(PLAYERS, policies, strict=True) if policy == "decline"]
        if "follow" in policies:
            cases.append(Case(line_up, "open"))
            continue
        for information in ("open", "blind"):
            cases.append(Case(line_up, information))
            cases += [Case(line_up, information, t, p) for t in _TWISTS for p in decliners]
    return cases
