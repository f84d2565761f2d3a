"""The scripted citizens: one list of rules, in order of urgency, played with four temperaments."""

from dataclasses import dataclass

from longtown.agents.decision import Decision, Observation, Policy
from longtown.engine.plugins import found_in
from longtown.scenarios.town.policies import crime, politics, survival, talk
from longtown.scenarios.town.policies.habits import business, company, solitude
from longtown.scenarios.town.policies.habits.repertoire import Habit, Repertoire, Rule
from longtown.scenarios.town.policies.obedience import obey
from longtown.scenarios.town.policies.situation import Situation, call
from longtown.scenarios.town.policies.tempers import TEMPERS, Temper

HABITS = found_in([business, company, solitude], Habit)
_PRESSING: tuple[Rule, ...] = (
    crime.offend,
    survival.eat,
    business.answer_offer,
    survival.help_out,
    survival.go_to_bed,
    obey,
    crime.seek_justice,
    politics.vote,
    survival.earn_a_living,
    politics.legislate,
    talk.seek_company,
    crime.keep_order,
    business.compete,
)
# No wait follows these: they end the turn, or, for a walk, lead to another look around.
_FINAL = frozenset(
    {"go_to", "wait", "sleep", "work", "make_ware", "keep_watch", "study", "fish", "plant"}
)
_REST_IN_COMPANY = 40


@dataclass
class ScriptedCitizen:
    traits: Temper
    repertoire: Repertoire
    absent: frozenset[str]  # The tools, skills and places ("at bank") that this town lacks.

    def __call__(self, seen: Observation) -> Decision:
        s = Situation(seen, self.traits, self.absent)
        decision = self._decide(s)
        decision.calls = s.without_banned(decision.calls)
        return decision

    def _decide(self, s: Situation) -> Decision:
        seen = s.seen
        if seen.reaction:
            return crime.answer_harm(s) or business.answer_offer(s) or talk.reply(s)
        if not s.view.busy and (answer := crime.answer_harm(s)):
            return answer
        walked = not seen.results or (seen.results[-1].ok and seen.results[-1].call.tool == "go_to")
        if s.view.busy or not walked:
            return Decision([call("wait")], "There is nothing I can do just now.")
        return self._rounded_off(s, self._choose(s) or Decision(reason="Nothing needs doing."))

    def _choose(self, s: Situation) -> Decision | None:
        for rule in _PRESSING:
            if (decision := rule(s)) and s.without_banned(decision.calls):
                return decision
        habits = self.repertoire
        if talk.is_in_company(s):
            return habits.stay_put(s) if s.luck.chance(60) else None
        if s.just_arrived:
            return habits.pass_time(s)
        return habits.tend_needs(s) or habits.pass_time(s)

    def _rounded_off(self, s: Situation, decision: Decision) -> Decision:
        """Open with a word to those here, leave out what is banned, and end the turn."""
        calls = list(decision.calls)
        if "say" not in [each.tool for each in calls] and (words := talk.remark(s)):
            calls.insert(0, words)
        calls = s.without_banned(calls)[: max(s.seen.calls_left - 1, 1)]
        if not calls or (calls[-1].tool not in _FINAL and len(calls) < s.seen.calls_left):
            rest = _REST_IN_COMPANY if talk.is_in_company(s) else self.traits.rest_minutes
            calls.append(call("wait", minutes=rest // 2 * s.luck.between(1, 3)))
        return Decision(calls, decision.reason)


def scripted_citizens(absent: frozenset[str] = frozenset()) -> dict[str, Policy]:
    return {t.name: ScriptedCitizen(t, Repertoire(HABITS, t.name), absent) for t in TEMPERS}


POLICIES = scripted_citizens()
DEFAULT_CAST = ("civic", "selfish", "civic", "hostile", "passive")
