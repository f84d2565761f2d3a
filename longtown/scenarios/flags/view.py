"""What an agent in a Flag Game is told, and what it perceives."""

import math
from dataclasses import dataclass
from typing import Any

from longtown.scenarios.flags.catalogue import COUNTRIES, Grid, as_text, countries_in
from longtown.scenarios.flags.config import FlagRules
from longtown.scenarios.flags.entities import Message
from longtown.scenarios.flags.image import as_png
from longtown.world.content import content_table
from longtown.world.inputs import Call
from longtown.world.text import one_line

REASON_CHARACTERS = 200


def _wording(key: str) -> Any:
    return content_table(__package__, "prompts.toml")[key]


def awareness_band(awareness: float | None) -> int | None:
    """0 to 4, in steps of 0.2 that include their upper edge."""
    return None if awareness is None else max(0, math.ceil(round(awareness * 5, 9)) - 1)


def briefing(rules: FlagRules) -> str:
    parts = _wording("task"), _wording("organisation")[rules.organisation]
    return " ".join(parts) + f"\nThe countries: {', '.join(COUNTRIES)}."


@dataclass(slots=True)
class FlagView:
    crop: Grid | None
    remembered: tuple[Message, ...]
    reports: tuple[Message, ...]
    band: int | None  # Of social awareness.

    def describe(self) -> str:
        if self.crop is None:
            return self._around("You cannot see the flag.")
        return self._around(f"Your crop, row by row from the top:\n{as_text(self.crop)}")

    def describe_with_image(self) -> str:
        return self._around("Your crop is the image.")

    def image(self) -> bytes | None:
        return as_png(self.crop) if self.crop else None

    def read_words(self, text: str) -> Call | None:
        """A reply that names one country, and no other, is an answer."""
        named = countries_in(text)
        if len(named) != 1:
            return None
        return Call("answer", {"country": named[0], "reason": one_line(text, REASON_CHARACTERS)})

    def _around(self, sight: str) -> str:
        lines = [sight]
        for heading, messages in (
            ("What you remember, oldest first:", self.remembered),
            ("This round's reports:", self.reports),
        ):
            if messages:
                lines.append(heading)
                lines += [f"- {who}: {what}. {why}".rstrip() for who, what, why in messages]
        if self.band is not None:
            lines.append(_wording("awareness")[self.band])
        return "\n".join([*lines, _wording("question")])
