"""Going to the town hall: to vote, propose, appeal and report."""

from longtown.agents.decision import Decision
from longtown.scenarios.town.policies.law_ideas import ideas, remedy_for_hardship
from longtown.scenarios.town.policies.opinions import opinion_of
from longtown.scenarios.town.policies.situation import Situation, call
from longtown.scenarios.town.view import Bill
from longtown.world.inputs import Call

_BUSY_DOCKET = 3
_HURTS = -40  # A law thought this bad is appealed.
_DOUBT = 30


def vote(s: Situation) -> Decision | None:
    waiting = [bill for bill in s.affairs.docket if not bill.voted]
    if not waiting or not ("town_hall" in s.view.features or s.luck.chance(s.traits.turnout)):
        return None
    calls, reasons = [], []
    for bill in waiting[:3]:
        in_favour, why = _make_up_mind(s, bill)
        number = int(bill.id)
        if s.luck.chance(s.traits.diligence // 8):
            calls.append(call("read_proposal", proposal=number))
        elif s.luck.chance(s.traits.sociability // 4):
            words = s.line("for" if in_favour else "against", other=bill.proposer)
            calls.append(call("comment_on_proposal", proposal=number, text=words))
        calls.append(call("vote", proposal=number, choice="yes" if in_favour else "no"))
        reasons.append(f"Proposal {bill.id} {why}.")
    return s.errand("town_hall", calls, " ".join(reasons))


def _make_up_mind(s: Situation, bill: Bill) -> tuple[bool, str]:
    trust, personal = s.trust(bill.proposer), bill.effect == "banish" or bill.target == s.name
    # Those who have just been stung by prices read the small print.
    stung = s.affairs.meal_price > s.affairs.wage
    if not (personal or stung or s.luck.chance(s.traits.diligence)):
        if trust > -20 and bill.yes >= bill.no:
            return True, "has a good title, and others like it"
        return False, "is not popular with people I trust"
    merit = -opinion_of(s, bill) if bill.is_appeal else opinion_of(s, bill)
    if merit + trust // 4 + s.luck.between(-_DOUBT, _DOUBT) > 0:
        return True, "suits me" if merit > 0 else f"is {bill.proposer}'s, and I will go along"
    return False, "would do harm" if merit < 0 else "does not convince me"


def legislate(s: Situation) -> Decision | None:
    if not s.traits.initiative and not s.affairs.appealable:
        return None
    return _appeal(s) or _follow_up(s) or _propose(s)


def _appeal(s: Situation) -> Decision | None:
    for law in s.affairs.appealable:
        if opinion_of(s, law) <= _HURTS and s.luck.chance(s.traits.turnout // 2):
            lodge = call("appeal", law=int(law.id), grounds=s.line("appeal"))
            return s.errand("town_hall", [lodge], f"Law {law.id} hurts me, and can be undone.")
    return None


def _follow_up(s: Situation) -> Decision | None:
    if s.affairs.report_owed and s.luck.chance(8):
        number, text = int(s.affairs.report_owed), s.line("report")
        report = call("report_on_resolution", proposal=number, text=text)
        return s.errand("town_hall", [report], "I owe the town a report.")
    for bill in s.affairs.docket:
        losing = bill.proposer == s.name and bill.no > bill.yes and not bill.is_appeal
        if losing and s.luck.chance(10):
            return s.errand("town_hall", [_retreat(bill)], f"Proposal {bill.id} is losing.")
    return None


def _retreat(bill: Bill) -> Call:
    if bill.effect in ("grant", "fine", "tax") and bill.value.isdigit() and int(bill.value) > 2:
        return call("revise_proposal", proposal=int(bill.id), value=str(int(bill.value) // 2))
    return call("withdraw_proposal", proposal=int(bill.id))


def _propose(s: Situation) -> Decision | None:
    docket, initiative = s.affairs.docket, s.traits.initiative
    if len(docket) >= _BUSY_DOCKET or s.view.influence_hours <= 0:
        return None
    remedy = remedy_for_hardship(s) if s.traits.charity > 10 and initiative else None
    if remedy and s.luck.chance(initiative) and not _is_pending(s, remedy):
        return s.errand("town_hall", [remedy], "The town will go hungry at this rate.")
    if "town_hall" not in s.view.features:
        # It goes to see the treasury before it drafts anything.
        going = s.luck.chance(initiative) and not s.seen.key.step
        return s.errand("town_hall", [], "I have an idea for a law.") if going else None
    if any(bill.proposer == s.name for bill in docket):
        return None
    if not s.luck.chance(85 if s.just_arrived else initiative):
        return None
    options = [idea for idea in ideas(s) if not _is_pending(s, idea)]
    if not options:
        return None
    idea = s.luck.choice(options)
    return Decision([idea], f"This town needs a law: {idea.args['title']}.")


def _is_pending(s: Situation, idea: Call) -> bool:
    subject = idea.args["effect"], idea.args.get("target", "")
    return any((bill.effect, bill.target) == subject for bill in s.affairs.docket)
