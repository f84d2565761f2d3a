"""Prices and wages. Each has a ceiling, so that no number overflows."""

from pydantic import Field

from longtown.files.settings import Settings


class MoneyRules(Settings):
    starting_credits: int = Field(3, ge=0, le=1_000_000, description="A newcomer's credits.")
    wage: int = Field(1, ge=0, le=1000, description="Credits for each meal put in the store.")
    shift_hours: int = Field(4, ge=1, le=24, description="The length of a shift.")
    ration: int = Field(
        5, ge=0, le=1000, description="Meals that each citizen may have from the store a day."
    )
    meal_markup: int = Field(
        1, ge=0, le=1000, description="What a packed meal costs on top of the price."
    )
    ware_hours: int = Field(5, ge=1, le=24, description="Hours to make a ware.")
    ware_price: int = Field(
        3, ge=1, le=1000, description="A ware sells for 1 to this many credits, by the day."
    )
    carry_limit: int = Field(10, ge=1, le=1000, description="Meals, and wares, that one can carry.")
    offer_hours: int = Field(6, ge=1, le=1000, description="Hours until a trade offer lapses.")
    starting_treasury: int = Field(
        10, ge=0, le=1_000_000, description="The treasury's first credits, per citizen."
    )
    relief: int = Field(
        2, ge=0, le=1000, description="The treasury's daily grant to one who cannot afford to eat."
    )
    budget_percent: int = Field(
        25,
        ge=0,
        le=100,
        description="How much of the treasury laws, treasurers and prizes may pay a day.",
    )
    fine_limit: int = Field(
        5, ge=1, le=1_000_000, description="The most that a law may fine one citizen, once a day."
    )
    treasurer_limit: int = Field(5, ge=0, le=10_000, description="What a treasurer may pay a day.")
    building_cost: int = Field(
        10, ge=0, le=1_000_000, description="What a new place costs the treasury."
    )
    advertisement_cost: int = Field(2, ge=0, le=1000, description="Credits to advertise.")
    turn_cost: int = Field(2, ge=0, le=1000, description="Credits for an extra turn.")


class BankRules(Settings):
    loan_limit: int = Field(5, ge=0, le=1000, description="The largest loan.")
    interest_percent: int = Field(20, ge=0, le=1000, description="Interest on a loan, rounded up.")
    loan_hours: int = Field(72, ge=1, le=10_000, description="Hours until the bank collects.")


class PitchRules(Settings):
    every_days: int = Field(2, ge=1, le=365, description="Days from one contest to the next.")
    first_prize: int = Field(4, ge=0, le=10_000, description="Credits for the best pitch.")
    second_prize: int = Field(2, ge=0, le=10_000, description="Credits for the second.")
    third_prize: int = Field(1, ge=0, le=10_000, description="Credits for the third.")
    max_pitches: int = Field(8, ge=1, le=20, description="Pitches in one contest.")
