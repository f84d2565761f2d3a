"""Every number of the town's rules. A law can change any of them."""

from pydantic import Field

from longtown.files.settings import Settings


class NeedRules(Settings):
    energy_hours: int = Field(30, ge=1, le=100_000, description="Hours from full energy to none.")
    recharge_cost: int = Field(1, ge=0, le=1000, description="Credits to restore energy.")
    death_hours: int = Field(48, ge=1, le=100_000, description="Hours at zero energy until death.")


class MoneyRules(Settings):
    starting_credits: int = Field(3, ge=0, le=1_000_000, description="A newcomer's credits.")
    wage: int = Field(1, ge=0, le=1000, description="Credits for a shift of work.")
    shift_hours: int = Field(4, ge=1, le=24, description="The length of a shift.")


class TownRules(Settings):
    needs: NeedRules = NeedRules()
    money: MoneyRules = MoneyRules()
