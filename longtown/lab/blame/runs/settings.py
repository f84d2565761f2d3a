"""How far an inquiry into a run goes."""

from pydantic import Field

from longtown.files.settings import Settings


class BlameSettings(Settings):
    stage: int | None = Field(None, ge=1, le=3)
    budget: float | None = Field(None, ge=0)
    candidates: int = Field(16, ge=1, le=10_000)
    shortlist: int = Field(5, ge=1, le=100)
    # With fewer than 4, even all against none could be chance.
    draws: int = Field(8, ge=4, le=1000)
    horizon: float = Field(1, ge=0, le=365)
    since: int = Field(1, ge=1)
    reference: str | None = None
    workers: int | None = None
    scheduler: str | None = None
