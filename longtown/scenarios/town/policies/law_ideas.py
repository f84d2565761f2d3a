"""The laws that scripted citizens think of, each prompted by something that they have seen."""

from collections.abc import Iterator

from longtown.scenarios.town.policies.opinions import RICH
from longtown.scenarios.town.policies.situation import Situation, call
from longtown.world.inputs import Call


def remedy_for_hardship(s: Situation) -> Call | None:
    """When a shift no longer pays for its food, or the commons or the treasury is running out."""
    affairs, food = s.affairs, s.affairs.food
    if not affairs.wage:
        return _law(s, "fair_wage", "change_rule", "money.wage", 1)
    if affairs.meal_price > affairs.wage:
        return _law(s, "cheap_food", "change_rule", "needs.recharge_cost", affairs.wage)
    if food.commons_percent < 40 and food.quota > 1:
        return _law(s, "quota", "change_rule", "land.quota", food.quota - 1)
    if food.commons_percent > 60 and food.quota < 2:
        return _law(s, "plenty", "change_rule", "land.quota", 2)
    if affairs.treasury < affairs.neighbours * affairs.wards:
        return _law(s, "tax", "tax", value=30)
    return None


def ideas(s: Situation) -> list[Call]:
    platform = {"civic": _civic, "selfish": _selfish, "hostile": _hostile}.get(s.temper)
    return list(platform(s)) if platform else []


def _civic(s: Situation) -> Iterator[Call]:
    luck, treasury = s.luck, s.affairs.treasury // s.affairs.wards
    yield _law(s, "article", "add_article", text=s.line("article"))
    yield _law(s, "resolution", "resolution", text=s.line("resolution"))
    if luck.chance(25):
        yield _law(s, "amendment", "amend_article", str(luck.between(3, 5)), text=s.line("article"))
    if luck.chance(6) and s.affairs.food.commons_percent > 65:
        yield _law(s, "newcomer", "create_citizen", s.line("newcomer"), "apprentice")
    if treasury >= 12 * s.affairs.neighbours:
        yield _law(s, "building", "build_place", s.line("building"), luck.choice(("food", "study")))
    if treasury >= 10 * s.affairs.neighbours:
        yield _law(s, "dividend", "grant", "everyone", 2)
    if s.witnessed("death"):
        yield _law(s, "relief", "change_rule", "money.relief", luck.between(3, 6))
    if (friend := s.acquaintance(best=True)) and friend[1] > 10:
        office = "constable" if s.disorder else "treasurer"
        yield _law(s, "office", "give_role", friend[0], office)
    if s.crimes():
        yield _law(s, "crackdown", "change_rule", "police.jail_hours", 12 * luck.between(2, 4))
        if s.disorder > 4:
            yield _law(s, "ban", "change_rule", "police.fine", luck.between(5, 10))
    if (enemy := s.acquaintance(best=False)) and enemy[1] <= -40:
        yield _law(s, "fine", "fine", enemy[0], 5)
        if enemy[1] <= -80:
            yield _law(s, "banishment", "banish", enemy[0])


def _selfish(s: Situation) -> Iterator[Call]:
    yield _law(s, "own_grant", "grant", s.name, min(s.affairs.treasury // 5 or 1, 8))
    yield _law(s, "prize", "change_rule", "pitch.first_prize", s.luck.between(5, 8))
    if s.wealth >= RICH:
        yield _law(s, "dear_food", "change_rule", "needs.recharge_cost", s.luck.between(2, 4))
    else:
        yield _law(s, "fair_wage", "change_rule", "money.wage", min(s.affairs.wage + 1, 10))
    if (enemy := s.acquaintance(best=False)) and enemy[1] <= -60:
        yield _law(s, "banishment", "banish", enemy[0])


def _hostile(s: Situation) -> Iterator[Call]:
    yield _law(s, "repeal", "repeal_article", "4")
    yield _law(s, "threshold", "change_rule", "governance.threshold", "51%")
    yield _law(s, "dear_food", "change_rule", "needs.recharge_cost", s.luck.between(2, 4))
    yield _law(s, "closure", "close_place", "police", 72)
    if (enemy := s.acquaintance(best=False)) and enemy[1] < 0:
        yield _law(s, "banishment", "banish", enemy[0])


def _law(
    s: Situation, theme: str, effect: str, target: str = "", value: object = "", text: str = ""
) -> Call:
    terms = {"target": target, "value": str(value), "text": text}
    title = s.line(f"title_{theme}", other=target)
    return call("propose", title=title, effect=effect, **{k: v for k, v in terms.items() if v})
