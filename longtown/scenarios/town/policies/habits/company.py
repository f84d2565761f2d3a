"""Habits of company: talk, hospitality, events and shared memories."""

from longtown.agents.decision import Decision
from longtown.scenarios.town.policies.habits.repertoire import habit
from longtown.scenarios.town.policies.situation import Situation, call

TOPICS = ("tides", "bread", "boats", "weather", "prices", "gardens", "bells", "herring", "stars")
_VENUES = ("plaza", "park")
_FRIENDLY = 10


def someone_here(s: Situation, sign: int) -> str | None:
    """Someone here who is trusted (1) or distrusted (-1)."""
    felt = [other for other in s.awake if sign * s.trust(other) >= _FRIENDLY]
    return s.luck.choice(felt) if felt else None


def last_result(s: Situation, topic: str) -> str | None:
    """What came of the last use of a tool, if that worked and was in the past day."""
    since = s.seen.key.tick - s.seen.clock.ticks_per_day
    for memory in reversed(s.memories):
        if memory.tick < since:
            break
        if memory.topic == topic and memory.importance > 1:
            return memory.text
    return None


def quoted(text: str) -> str:
    return text.split('"')[1]


@habit(weight=4)
def greet(s: Situation) -> Decision | None:
    if not (other := s.companion()):
        return None
    trust = s.trust(other)
    kind = "glare" if trust <= -_FRIENDLY else "hug" if trust >= 2 * _FRIENDLY else "wave"
    calls = [call("look_at", citizen=other), call("gesture", kind=kind, to=other)]
    return Decision(calls, f"{other} is here.")


@habit(weight=2)
def show_mood(s: Situation) -> Decision | None:
    mood = "worried" if s.view.credits < 2 else "gloomy" if s.view.sky == "rain" else "cheerful"
    thought = f"{s.view.credits} credits, and the sky is {s.view.sky}."
    return Decision([call("think", text=thought), call("set_mood", mood=mood)], "It shows.")


@habit(weight=2, skill="social")
def take_stock_of_people(s: Situation) -> Decision | None:
    friend, foe = someone_here(s, 1), someone_here(s, -1)
    if not (other := foe or friend):
        return None
    kind, reason = ("enemy", "has wronged me") if foe else ("friend", "has been good to me")
    calls = [call("list_bonds"), call("review_bond", citizen=other)]
    calls.append(call("set_bond", citizen=other, kind=kind, reason=reason))
    return Decision(calls + [call("mute", citizen=other)] * bool(foe), f"{other} {reason}.")


@habit(weight=1, skill="social", hostile=0)
def befriend(s: Situation) -> Decision | None:
    if not (friend := someone_here(s, 1)):
        return None
    others = [other for other in s.awake if other != friend]
    options = [call("invite_home", guest=friend)]
    options += [call("introduce", citizen=friend, to=other) for other in others[:1]]
    if s.view.influence_hours > 24:
        options.append(call("endorse", citizen=friend, reason="I have found them reliable."))
    return Decision([s.luck.choice(options)], f"I trust {friend}.")


@habit(weight=2)
def keep_in_touch(s: Situation) -> Decision | None:
    if friend := someone_here(s, 1):
        text = f"Between us, I have {s.view.credits} credits."
        return Decision([call("whisper", to=friend, text=text)], f"I trust {friend}.")
    best, trust = s.acquaintance(best=True) or ("", 0)
    if trust >= _FRIENDLY:
        text = f"I am at {s.view.place_name}, if you want company."
        return Decision([call("message", to=best, text=text)], f"I miss {best}.")
    return Decision([call("list_citizens")], "Who is still about?")


@habit(weight=1)
def tag_along(s: Situation) -> Decision | None:
    if s.view.following:
        return Decision([call("stop_following")], "I have my own day.")
    friend = someone_here(s, 1)
    return Decision([call("follow", citizen=friend)], "Good company.") if friend else None


@habit(weight=1, skill="events", civic=2, passive=0)
def throw_a_party(s: Situation) -> Decision | None:
    if s.view.influence_hours <= 0 or s.view.night:
        return None
    if planned := last_result(s, "host_event"):
        if s.view.sky != "storm":
            return Decision([call("list_events")], "What else is on?")
        return Decision([call("cancel_event", event=quoted(planned))], "Nobody will come in this.")
    title = f"An hour on {s.luck.choice(TOPICS)} ({s.view.time})"
    hour, venue = min(s.view.hour + 1, 21), s.luck.choice(_VENUES)
    calls = [call("host_event", title=title, place=venue, hour=hour, hours=2)]
    if guest := someone_here(s, 1):
        calls.append(call("invite", event=title, guest=guest))
    return Decision(calls, "It would bring people together.")


@habit(weight=12)
def answer_what_was_offered(s: Situation) -> Decision | None:
    accept = s.luck.chance(75)
    tools = [tool for tool in ("answer_invitation", "answer_memories") if s.can(tool)]
    return Decision([call(t, accept=accept) for t in tools], "I owe an answer.") if tools else None


@habit(weight=10, passive=1, need="influence")
def speak_at_an_event(s: Situation) -> Decision | None:
    if not (s.view.gathering and s.view.present and s.view.knowledge_hours > 0):
        return None
    text = f"Here is what I have learnt about {s.luck.choice(TOPICS)}."
    return Decision([call("give_talk", text=text)], "I have an audience.")


@habit(weight=4)
def review_an_event(s: Situation) -> Decision | None:
    if not s.can("review_event"):
        return None
    stars = 5 if any("gave a talk" in memory.text for memory in s.recent()) else 3
    text = "I learnt something." if stars == 5 else "It passed the time."
    return Decision([call("review_event", stars=stars, text=text)], "The host will want to know.")


@habit(weight=1, skill="memory", hostile=0)
def share_a_memory(s: Situation) -> Decision | None:
    friend = someone_here(s, 1)
    striking = [memory for memory in s.recent() if memory.importance >= 6]
    if not (friend and striking):
        return None
    about = striking[0].text[:80]
    return Decision([call("offer_memories", to=friend, about=about)], f"{friend} should know.")


@habit(weight=1, at="billboard", need="influence")
def use_the_billboard(s: Situation) -> Decision | None:
    text = f"Wanted: someone who knows about {s.luck.choice(TOPICS)}. Ask for {s.name}."
    return Decision([call("read_billboard"), call("post_notice", text=text)], "To be noticed.")


@habit(weight=1, at="stage", passive=0)
def cry_the_weather(s: Situation) -> Decision | None:
    if s.view.influence_hours <= 0 or s.view.sky not in ("storm", "snow", "fog"):
        return None
    return Decision([call("announce", text=f"Mind the {s.view.sky}, everyone.")], "A warning.")


@habit(weight=1, at="memorial", hostile=0)
def mourn(s: Situation) -> Decision | None:
    dead = next((memory.target for memory in s.witnessed("death")), None)
    if not dead or s.did("read_graves"):
        return None
    calls = [call("read_graves"), call("write_epitaph", citizen=dead, text="One of us.")]
    return Decision(calls, f"{dead} is gone.")
