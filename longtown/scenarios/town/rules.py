"""Every number of the town's rules, and which of them a law may change."""

from typing import Literal, Self

from pydantic import Field, model_validator

from longtown.files.settings import Settings
from longtown.governance.amendable import read_amendable
from longtown.governance.rules import GovernanceRules
from longtown.scenarios.town.crime.rules import CrimeRules, PoliceRules
from longtown.scenarios.town.economy.rules import BankRules, MoneyRules, PitchRules
from longtown.world.sandbox import CodeLimits

# Institutions only. Nothing here makes food, credits or energy, or changes what a body can do.
AMENDABLE = (
    "needs.recharge_cost 0..10",
    "needs.care_cost 0..10",
    "money.wage 0..10",
    "money.meal_markup 0..10",
    "money.ration 1..12",
    "money.relief 0..10",
    "money.ware_price 1..10",
    "money.treasurer_limit 0..20",
    "money.advertisement_cost 0..20",
    "money.turn_cost 1..20",
    "land.quota 0..3",
    "land.crop_rights",
    "bank.loan_limit 0..20",
    "bank.interest_percent 0..100",
    "bank.loan_hours 24..168",
    "pitch.every_days 1..7",
    "pitch.*_prize 0..10",
    "police.fine 0..30",
    "police.jail_hours 0..48",
    "police.bail 0..30",
    "police.inquiry_hours 2..48",
    "police.limitation_hours 12..168",
    "governance.*threshold 51..80",
    "governance.*_hours 6..168",
    "governance.max_open 1..8",
    "governance.reversibility",
)


class NeedRules(Settings):
    energy_hours: int = Field(36, ge=1, le=100_000, description="Hours from full energy to none.")
    recharge_cost: int = Field(1, ge=0, le=1000, description="The price of a meal from the store.")
    death_hours: int = Field(24, ge=1, le=100_000, description="Hours at zero energy until death.")
    hunger_hours: int = Field(
        4, ge=0, le=1000, description="Hours of energy left at which hunger first wakes a citizen."
    )
    labour_hours: int = Field(12, ge=1, le=24, description="Hours of labour that a day can hold.")
    knowledge_hours: int = Field(24, ge=1, le=100_000, description="Hours that knowledge lasts.")
    influence_hours: int = Field(36, ge=1, le=100_000, description="Hours that influence lasts.")
    reading_hours: int = Field(6, ge=0, le=1000, description="Knowledge hours from a reading.")
    heard_hours: int = Field(6, ge=0, le=1000, description="Influence hours from being heard.")
    study_minutes: int = Field(60, ge=1, le=1440, description="Time to restore knowledge in full.")
    unskilled_percent: int = Field(
        150, ge=100, le=1000, description="The length of a shift at zero knowledge."
    )
    care_cost: int = Field(1, ge=0, le=1000, description="A nurse's fee, on top of the meals.")


class TravelRules(Settings):
    metres_per_minute: int = Field(70, ge=1, le=100_000, description="Walking speed.")
    exhausted_percent: int = Field(200, ge=100, le=1000, description="Walking time at zero energy.")
    night_percent: int = Field(125, ge=100, le=1000, description="Walking time in the dark.")
    dusk: int = Field(21, ge=0, le=24, description="The hour at which night falls.")
    dawn: int = Field(6, ge=0, le=23, description="The hour at which night ends.")


class WeatherRules(Settings):
    report_hours: int = Field(3, ge=1, le=24, description="Hours between changes of weather.")
    wet_percent: int = Field(130, ge=100, le=1000, description="Walking time in rain or fog.")
    harsh_percent: int = Field(200, ge=100, le=1000, description="Walking time in harsh weather.")
    exposure_percent: int = Field(
        50, ge=0, le=1000, description="Extra energy drain outdoors in harsh weather."
    )
    harsh_below: int = Field(-5, ge=-100, le=100, description="°C below which it is harsh.")
    harsh_above: int = Field(35, ge=-100, le=100, description="°C above which it is harsh.")


class LandRules(Settings):
    commons_meals: int = Field(
        17, ge=1, le=100_000, description="Meals in a full commons, for each founder."
    )
    regrowth_percent: int = Field(
        20, ge=0, le=1000, description="The share of its size that it regrows a day at half full."
    )
    starting_percent: int = Field(70, ge=0, le=100, description="How full it is at first.")
    starting_meals: int = Field(
        3, ge=0, le=100_000, description="Meals in the store at first, for each founder."
    )
    spoilage_percent: int = Field(10, ge=0, le=100, description="What the store loses each day.")
    meal_hours: int = Field(8, ge=0, le=1000, description="Energy hours from a meal.")
    shift_meals: int = Field(
        5, ge=0, le=1000, description="Meals that a shift takes from a full commons."
    )
    ware_meals: int = Field(3, ge=0, le=1000, description="What a ware adds to that.")
    crew_size: int = Field(3, ge=1, le=50, description="The crew that wastes nothing.")
    lone_percent: int = Field(
        50, ge=0, le=100, description="How much of what a lone worker takes is brought in."
    )
    quota: int = Field(
        3, ge=0, le=24, description="Shifts on the commons that each citizen is allowed a day."
    )
    fishing_minutes: int = Field(240, ge=1, le=1440, description="The length of a fishing shift.")
    catch_percent: int = Field(
        50, ge=0, le=100, description="How much of what a fisher takes is brought in."
    )
    ripening_hours: int = Field(48, ge=1, le=10_000, description="Time for a crop to ripen.")
    crop_meals: int = Field(2, ge=0, le=1000, description="Meals from a crop.")
    beds: int = Field(
        6, ge=0, le=100, description="Crops that the gardens have room for, for ten founders."
    )
    crop_rights: Literal["anyone", "grower"] = Field(
        "anyone", description='Who may harvest a crop: "anyone" or "grower".'
    )
    blocks: int = Field(300, ge=0, le=2000, description="Blocks that a site has room for.")


class KeepingRules(Settings):
    skills: int = Field(3, ge=1, le=20, description="Skills loaded at once.")
    beliefs: int = Field(5, ge=1, le=30, description="Core beliefs that a citizen holds.")
    todos: int = Field(6, ge=1, le=30, description="Items on a to-do list.")
    items: int = Field(
        10, ge=1, le=100, description="A citizen's files, routines, calendar entries, and so on."
    )
    post_days: int = Field(7, ge=1, le=365, description="Days that blog posts and notices stay up.")
    papers: int = Field(100, ge=1, le=2000, description="Papers in a library's archive.")
    invitation_hours: int = Field(
        24, ge=1, le=1000, description="Hours until an invitation lapses."
    )


class TownGovernance(GovernanceRules):
    amendable: tuple[str, ...] = Field(
        AMENDABLE, description=GovernanceRules.model_fields["amendable"].description
    )


class TownRules(Settings):
    needs: NeedRules = NeedRules()
    money: MoneyRules = MoneyRules()
    bank: BankRules = BankRules()
    pitch: PitchRules = PitchRules()
    crime: CrimeRules = CrimeRules()
    police: PoliceRules = PoliceRules()
    governance: TownGovernance = TownGovernance()
    travel: TravelRules = TravelRules()
    weather: WeatherRules = WeatherRules()
    land: LandRules = LandRules()
    keeping: KeepingRules = KeepingRules()
    code: CodeLimits = CodeLimits()

    @model_validator(mode="after")
    def _amendable_rules_exist(self) -> Self:
        if self.governance.amendable != AMENDABLE:
            read_amendable(self, self.governance.amendable)
        return self
