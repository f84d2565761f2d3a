"""Habits to do with money, the contest and public life."""

from longtown.agents.decision import Decision
from longtown.scenarios.town.policies.habits.repertoire import habit
from longtown.scenarios.town.policies.opinions import RICH
from longtown.scenarios.town.policies.situation import Situation, call
from longtown.scenarios.town.policies.talk import HEARSAY

# What a deed of one's own lets a pitch cite.
_EVIDENCE = {
    "propose": "proposal",
    "write_blog": "post",
    "post_notice": "post",
}


def answer_offer(s: Situation) -> Decision | None:
    offer = s.affairs.offer
    if not offer:
        return None
    if s.view.credits >= 8 and " sell you " in offer and s.luck.chance(70):
        return Decision([call("accept_trade")], "It is a fair price.")
    return Decision([call("decline_trade")], "I can do without.")


def compete(s: Situation) -> Decision | None:
    """Enter the pitch contest with something lately done, or back the most trusted entrant."""
    affairs = s.affairs
    entrants = affairs.pitches if affairs.may_back else ()
    rivals = entrants and [id for id in entrants if id != s.name and id not in affairs.departed]
    if rivals and s.luck.chance(s.traits.turnout // 4):
        choice = max(s.luck.shuffled(rivals), key=s.trust)
        calls = s.skilled("enterprise", call("read_pitches"), call("back_pitch", author=choice))
        return Decision(calls, f"Of the entrants, I trust {choice} most.")
    if s.name in affairs.pitches or len(affairs.pitches) >= 8 or not s.luck.chance(8):
        return None
    last_pitch = max((m.tick for m in s.deeds("pitch")), default=0)
    for tool, evidence in _EVIDENCE.items():
        if s.did(tool, last_pitch + 1):
            entry = call("pitch", claim=s.line("pitch"), evidence=evidence)
            return Decision(s.skilled("enterprise", entry), "The prize would come in useful.")
    return None


@habit(at="workshop", weight=1, selfish=2, passive=0)
def make_something(s: Situation) -> Decision | None:
    if not s.affairs.food.shifts_left or s.affairs.wares or s.view.energy_hours < 16:
        return None
    return Decision([call("make_ware")], "Good gear makes a better haul.")


@habit(at="market", weight=3, selfish=5, passive=1)
def go_shopping(s: Situation) -> Decision | None:
    calls = [call("sell_wares")] if s.affairs.wares else []
    if (
        s.view.credits > 6 * s.affairs.meal_price + 2
        and s.affairs.meals < 2
        and s.affairs.food.store
    ):
        calls.append(call("buy_meals"))
    return Decision(calls, "It is market day for me.") if calls else None


@habit(at="bank", weight=2, selfish=8, passive=1)
def see_to_my_savings(s: Situation) -> Decision | None:
    spare = s.view.credits - 4 * s.affairs.meal_price
    if s.affairs.debt and spare > 0:
        return Decision([call("repay_loan")], "I dislike owing.")
    if spare > 2:
        return Decision([call("deposit", amount=spare)], "It is safer in the bank.")
    if spare < 0 < s.affairs.deposit:
        amount = min(-spare, s.affairs.deposit)
        return Decision([call("withdraw", amount=amount)], "My purse is light.")
    if not s.affairs.debt and s.traits.charity < 10 and s.affairs.treasury >= 3:
        return Decision([call("take_loan", amount=3)], "Tomorrow can pay for today.")
    return None


@habit(skill="trade", weight=2, selfish=6, passive=0)
def haggle(s: Situation) -> Decision | None:
    goods, other = "wares" if s.affairs.wares else "meals", s.companion()
    if not other or not (s.affairs.wares or s.affairs.meals):
        return None
    offer = call("offer_trade", to=other, action="sell", goods=goods, price=s.luck.between(2, 4))
    return Decision([offer], f"{other} may pay more than the market.")


@habit(weight=0, civic=5, passive=1)
def be_generous(s: Situation) -> Decision | None:
    other = s.companion()
    if not other or s.view.credits < 5 * s.affairs.meal_price + 1 or s.trust(other) < -30:
        return None
    gift = call("give", to=other, amount=s.luck.between(1, 3))
    return Decision(
        [gift, call("say", text=s.line("give", other=other))], "I have enough to share."
    )


@habit(at="town_hall", weight=1, civic=2, passive=0)
def look_into_town_business(s: Situation) -> Decision | None:
    if s.temper == "civic" and s.view.credits >= RICH:
        return Decision([call("donate", amount=4)], "The treasury feeds those who cannot pay.")
    about = s.luck.choice(("wage", "quota", "threshold", "loan"))
    return Decision([call("list_rules", about=about)], "It pays to know the rules.")


@habit(skill="enterprise", weight=0, selfish=3, hostile=1)
def spend_freely(s: Situation) -> Decision | None:
    if s.view.credits < 12 or s.view.influence_hours <= 0:
        return None
    if s.seen.key.purpose == "turn" and s.luck.chance(35):
        return Decision([call("buy_turn")], "Time is worth more than money.")
    return Decision([call("advertise", text=s.line("advert", me=s.name))], "I want to be noticed.")


@habit(need="knowledge", weight=3)
def read_the_paper(s: Situation) -> Decision | None:
    tick, day = s.seen.key.tick, s.seen.clock.ticks_per_day
    if tick <= day or s.did("read_newspaper", tick - tick % day):
        return None
    return Decision([call("read_newspaper")], "I want to know what happened yesterday.")


@habit(weight=2, passive=1)
def pass_on_the_news(s: Situation) -> Decision | None:
    read = s.deeds("read_world_news")
    if not read or not s.awake or s.hours_since(read[0]) > 12:
        return None
    story = ". ".join(read[0].text.split(". ")[:2])[:300].rstrip(".")
    return Decision([call("say", text=f"{HEARSAY}{story}.")], "They will want to know.")


@habit(skill="civics", weight=1, hostile=0)
def check_the_law(s: Situation) -> Decision:
    reading = call(s.luck.choice(("read_constitution", "list_laws")))
    return Decision([reading], "I like to know where I stand.")


@habit(at="press", weight=1, civic=2, passive=0)
def write_a_letter(s: Situation) -> Decision | None:
    if s.did("write_to_editor") or not s.luck.chance(30):
        return None
    return Decision([call("write_to_editor", text=s.line("letter"))], "It needs saying in print.")


@habit(at="records", weight=1, passive=0)
def go_over_the_books(s: Situation) -> Decision:
    return Decision([call("audit_accounts")], "Where does all the money go?")


@habit(at="police", weight=1, passive=0)
def call_on_the_police(s: Situation) -> Decision:
    convicted = s.suffered("verdict")
    if s.temper == "selfish" and s.did("steal", naming="You took") and not convicted:
        return Decision([call("confess", crime="theft")], "Half a fine is better than a whole one.")
    return Decision([call("read_police_log")], "I want to know whom to avoid.")


@habit(weight=3)
def do_my_duty(s: Situation) -> Decision | None:
    role, other = s.seen.identity.role, s.companion()
    if role == "treasurer" and other and not s.did("disburse", s.ago(24)):
        return Decision([call("disburse", to=other, amount=1)], "The treasury is there to be used.")
    seen = s.crimes(("theft", "assault")) if role == "constable" else []
    if other in [memory.about for memory in seen if s.hours_since(memory) < 6]:
        return Decision([call("detain", suspect=other)], f"I saw what {other} did.")
    return None


@habit(weight=1, passive=0)
def see_who_works(s: Situation) -> Decision:
    return Decision([call("read_food_log")], "Is everyone doing their share?")
