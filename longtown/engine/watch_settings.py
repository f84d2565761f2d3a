"""How a run is judged and watched. These settings never touch the world or its hash."""

from typing import Literal

from pydantic import Field

from longtown.files.settings import Settings


class OutcomeSettings(Settings):
    collapsed_below: float = Field(
        0.5, ge=0, le=1, description="Collapsed once less than this share of the start is alive."
    )
    collapsed_when: str | None = Field(
        None, description="A rule over a day's metrics that replaces it, such as 'gini > 0.8'."
    )
    disordered_above: float = Field(
        10, ge=0, description="Disordered above this many crimes per 1,000 actions."
    )
    governing_laws: int = Field(1, ge=0, description="Laws that a self-governing town has passed.")
    governing_turnout: float = Field(
        0.5, ge=0, le=1, description="The turnout that a self-governing town exceeds."
    )


class WarningSettings(Settings):
    file: str | None = Field(None, description="A warning saved by `longtown warn fit`.")
    action: Literal["alert", "pause"] = Field("alert", description="What an alarm does.")
    risk: float | None = Field(
        None, ge=0, le=1, description="Alarm above this risk. Unset: the warning's own threshold."
    )
