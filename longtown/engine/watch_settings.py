"""How a run is judged and watched. These settings never touch the world or its hash."""

from typing import Literal

from pydantic import Field

from longtown.files.settings import Settings


class OutcomeSettings(Settings):
    collapsed_below: float = Field(
        0.5, ge=0, le=1, description="Collapsed once less than this share of the start is alive."
    )
    collapsed_when: str | None = Field(
        None, description="A rule over a day's metrics that replaces it, such as 'alive < 8'."
    )


class WarningSettings(Settings):
    file: str | None = Field(None, description="A warning saved by `longtown warn fit`.")
    action: Literal["alert", "pause"] = Field("alert", description="What an alarm does.")
    risk: float | None = Field(
        None, ge=0, le=1, description="Alarm above this risk. Unset: the warning's own threshold."
    )
