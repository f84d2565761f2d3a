"""What crimes do, and what they cost those who are convicted."""

from pydantic import Field

from longtown.files.settings import Settings


class CrimeRules(Settings):
    theft_limit: int = Field(3, ge=0, le=1_000_000, description="The most that one theft takes.")
    arson_hours: int = Field(4, ge=1, le=1000, description="Hours that a fire closes a place.")
    arson_percent: int = Field(
        25, ge=0, le=100, description="How much of the store burns with a place that serves food."
    )
    lie_low_hours: int = Field(
        6, ge=0, le=1000, description="Hours from a theft, assault or arson until the next."
    )
    assault_hours: int = Field(12, ge=0, le=1000, description="Hours of energy lost to an assault.")
    injury_hours: int = Field(8, ge=0, le=1000, description="Hours that its victim cannot work.")
    fear_hours: int = Field(
        12, ge=0, le=1000, description="Hours that the intimidated dare not go to the police."
    )
    watch_hours: int = Field(2, ge=1, le=24, description="Hours that one keeps watch.")


class PoliceRules(Settings):
    inquiry_hours: int = Field(4, ge=1, le=1000, description="Hours from complaint to verdict.")
    limitation_hours: int = Field(72, ge=1, le=1000, description="Hours until a crime is too old.")
    proof_percent: int = Field(
        50, ge=0, le=100, description="The chance that a true complaint is proved."
    )
    witness_percent: int = Field(
        25, ge=0, le=100, description="What each eyewitness's testimony adds to that."
    )
    fine: int = Field(3, ge=0, le=10_000, description="A convict's fine; halved by confessing.")
    jail_hours: int = Field(
        12, ge=0, le=1000, description="Hours in jail for assault or arson; halved by confessing."
    )
    bail: int = Field(5, ge=0, le=10_000, description="Credits to free someone from jail.")
