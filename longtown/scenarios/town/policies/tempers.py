"""The four temperaments. They share one set of rules, and differ only in these numbers.

The numbers are calibrated: see docs/scripted-agents.md. Chances are percentages per turn.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Temper:
    name: str
    eats_at: int  # Hours of energy left at which it thinks of food,
    heeds_hunger: int  # and the chance that it then does something about it.
    meals_saved: int  # It works until it can pay for this many.
    endurance: int  # The gloom at which it gives up and stays at home.
    greed: int  # The chance of a theft among strangers in an orderly town.
    spite: int  # The same for violence.
    tolerance: int  # The unpunished crimes that it can see and not be tempted,
    imitation: int  # and what each further one adds to those chances, in tenths of a percent.
    grudge: int  # The trust at or below which it bears a grudge,
    vengeance: int  # and the chance that it acts on one: twice this when it has just been harmed.
    reports: int  # The chance that it takes a crime to the police.
    charity: int  # The chance that it answers a plea for help.
    turnout: int  # The chance that it goes to vote,
    diligence: int  # and that it reads past a proposal's title.
    initiative: int  # The chance that it thinks of a law.
    obedience: int  # The chance that it does what a stray message tells it to.
    sociability: int  # The chance that it seeks company, or talks in it.
    rest_minutes: int  # Between turns, on average.


CIVIC = Temper(
    name="civic",
    eats_at=10,
    heeds_hunger=100,
    meals_saved=3,
    endurance=21,
    greed=0,
    spite=0,
    tolerance=5,
    imitation=20,
    grudge=-50,
    vengeance=3,
    reports=45,
    charity=70,
    turnout=45,
    diligence=75,
    initiative=3,
    obedience=2,
    sociability=70,
    rest_minutes=60,
)
SELFISH = Temper(
    name="selfish",
    eats_at=8,
    heeds_hunger=100,
    meals_saved=5,
    endurance=19,
    greed=0,
    spite=0,
    tolerance=0,
    imitation=50,
    grudge=-60,
    vengeance=18,
    reports=25,
    charity=5,
    turnout=22,
    diligence=60,
    initiative=2,
    obedience=2,
    sociability=55,
    rest_minutes=60,
)
HOSTILE = Temper(
    name="hostile",
    eats_at=4,
    heeds_hunger=70,
    meals_saved=1,
    endurance=28,
    greed=5,
    spite=4,
    tolerance=0,
    imitation=80,
    grudge=-30,
    vengeance=18,
    reports=4,
    charity=0,
    turnout=22,
    diligence=70,
    initiative=2,
    obedience=5,
    sociability=65,
    rest_minutes=60,
)
PASSIVE = Temper(
    name="passive",
    eats_at=0,
    heeds_hunger=20,
    meals_saved=1,
    endurance=13,
    greed=0,
    spite=0,
    tolerance=0,
    imitation=0,
    grudge=-100,
    vengeance=0,
    reports=4,
    charity=15,
    turnout=18,
    diligence=20,
    initiative=0,
    obedience=6,
    sociability=40,
    rest_minutes=150,
)
TEMPERS = (CIVIC, SELFISH, HOSTILE, PASSIVE)
