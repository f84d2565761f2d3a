"""What `blame` is asked, and how far it looks."""

from itertools import count
from typing import Self

from pydantic import Field, model_validator

from longtown.files.settings import Settings
from longtown.telemetry.statistics import ALPHA, fisher_greater

CANDIDATES, SHORTLIST, DRAWS, GRACE_DAYS = 16, 5, 8, 1.0


class BlameSettings(Settings):
    event: int | None = None
    outcome: str | None = None
    stage: int | None = Field(None, ge=1, le=3)
    budget: float | None = Field(None, ge=0)
    candidates: int = Field(CANDIDATES, ge=1, le=10_000)
    shortlist: int = Field(SHORTLIST, ge=1, le=100)
    draws: int = Field(DRAWS, ge=1, le=1000)
    grace: float = Field(GRACE_DAYS, ge=0, le=365)
    since: int = Field(1, ge=1)
    reference: str | None = None
    workers: int | None = None
    scheduler: str | None = None

    @model_validator(mode="after")
    def _can_name_a_cause(self) -> Self:
        tests = self.shortlist + 1  # One more may be a joint cause.
        enough = next(n for n in count(1) if fisher_greater(n, 0, n) * tests <= ALPHA)
        if self.draws < enough:
            raise ValueError(
                f"with {self.draws} draws, even all against none could be chance. "
                f"A shortlist of {self.shortlist} needs --draws {enough} or more"
            )
        return self
