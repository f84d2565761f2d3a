"""Every number of the town's rules. A law can change any of them."""

from pydantic import Field

from longtown.files.settings import Settings
from longtown.governance.rules import GovernanceRules
from longtown.scenarios.town.crime.rules import CrimeRules, PoliceRules
from longtown.scenarios.town.economy.rules import BankRules, MoneyRules, PitchRules
from longtown.world.sandbox import CodeLimits


class NeedRules(Settings):
    energy_hours: int = Field(30, ge=1, le=100_000, description="Hours from full energy to none.")
    recharge_cost: int = Field(1, ge=0, le=1000, description="Credits to restore energy.")
    death_hours: int = Field(48, ge=1, le=100_000, description="Hours at zero energy until death.")
    knowledge_hours: int = Field(24, ge=1, le=100_000, description="Hours that knowledge lasts.")
    influence_hours: int = Field(36, ge=1, le=100_000, description="Hours that influence lasts.")
    reading_hours: int = Field(6, ge=0, le=1000, description="Knowledge hours from a reading.")
    heard_hours: int = Field(6, ge=0, le=1000, description="Influence hours from being heard.")
    study_minutes: int = Field(60, ge=1, le=1440, description="Time to restore knowledge in full.")
    unskilled_percent: int = Field(
        150, ge=100, le=1000, description="The length of a shift at zero knowledge."
    )
    care_cost: int = Field(2, ge=0, le=1000, description="Credits to have the clinic feed someone.")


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
    fishing_minutes: int = Field(120, ge=1, le=1440, description="Time for one try at fishing.")
    catch_percent: int = Field(35, ge=0, le=100, description="Chance of a catch; double in rain.")
    meal_hours: int = Field(8, ge=0, le=1000, description="Energy hours from a fish or a crop.")
    ripening_hours: int = Field(48, ge=1, le=10_000, description="Time for a crop to ripen.")
    beds: int = Field(6, ge=0, le=100, description="Crops that a garden has room for.")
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


class TownRules(Settings):
    needs: NeedRules = NeedRules()
    money: MoneyRules = MoneyRules()
    bank: BankRules = BankRules()
    pitch: PitchRules = PitchRules()
    crime: CrimeRules = CrimeRules()
    police: PoliceRules = PoliceRules()
    governance: GovernanceRules = GovernanceRules()
    travel: TravelRules = TravelRules()
    weather: WeatherRules = WeatherRules()
    land: LandRules = LandRules()
    keeping: KeepingRules = KeepingRules()
    code: CodeLimits = CodeLimits()
