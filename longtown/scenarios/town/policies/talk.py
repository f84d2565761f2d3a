"""Seeking company, small talk, and passing on what one has heard."""

from longtown.agents.decision import Decision
from longtown.memory.records import DEED, Memory
from longtown.scenarios.town.policies.situation import Situation, call
from longtown.world.inputs import Call
from longtown.world.text import one_line

HEARSAY = "Have you heard? "
_MEETING_PLACES = {12: "plaza", 13: "plaza", 18: "tavern", 19: "tavern", 20: "tavern"}
_GOSSIPS = 45


def quoted_in(memory: Memory) -> str:
    """The words that a piece of news, a rumour or a retelling of one carries; else empty."""
    text = memory.text
    if memory.topic == "speech":
        return text.partition(HEARSAY)[2].removesuffix('"')
    return text.partition(': "')[2][:-1] if text.endswith('"') and ': "' in text else text


def hearsay(s: Situation) -> list[tuple[Memory, str]]:
    heard = [
        *s.witnessed("shock")[:4],
        *[m for m in s.witnessed("speech")[:30] if HEARSAY in m.text],
    ]
    return [(memory, words) for memory in heard if (words := quoted_in(memory))]


def seek_company(s: Situation) -> Decision | None:
    spot = _MEETING_PLACES.get(s.view.hour)
    if not spot or s.seen.key.step or len(s.awake) > 2 or s.view.sky in ("storm", "snow"):
        return None
    if (s.view.place or "").startswith(spot) or not s.luck.chance(s.traits.sociability):
        return None
    return Decision([call("go_to", place=spot)], "People gather there at this hour.")


def is_in_company(s: Situation) -> bool:
    return s.view.hour in _MEETING_PLACES and (s.view.place or "").startswith(("plaza", "tavern"))


def remark(s: Situation) -> Call | None:
    """Something to say to those here, if anything."""
    other = s.companion()
    if not other or not s.luck.chance(s.traits.sociability):
        return None
    if s.luck.chance(_GOSSIPS) and (words := _untold(s)):
        return call("say", text=one_line(HEARSAY + words, 600))
    trust = s.trust(other)
    if trust <= -25:
        if s.luck.chance(30):
            return call("gesture", kind="glare", to=other)
        return call("say", text=s.line("to_enemy", other=other))
    words = _on_events(s, other) or s.line("to_friend" if trust > 12 else "chat", other=other)
    # Elsewhere people come and go, and may be gone before they are spoken to.
    if is_in_company(s) and s.luck.chance(50):
        return call("whisper" if s.luck.chance(15) else "say", to=other, text=words)
    return call("say", text=words)


def _untold(s: Situation) -> str:
    heard = hearsay(s)
    if not heard:
        return ""
    said = [m.text for m in reversed(s.memories) if m.topic == "say" and m.kind == DEED]
    told = "\n".join([text for text in said if HEARSAY in text])
    return next((words for _, words in heard if told.count(words[:200]) < 2), "")


def _on_events(s: Situation, other: str) -> str:
    topic = s.luck.below(8)
    if topic == 0 and (deaths := s.witnessed("death")):
        return s.line("mourn", other=deaths[0].target)
    if topic in (1, 2) and (crimes := s.crimes()) and crimes[0].about != other:
        return s.line("scandal", other=crimes[0].about, crime=crimes[0].topic)
    if topic == 3 and s.affairs.docket:
        return s.line("canvass", title=s.luck.choice(s.affairs.docket).title)
    if topic == 4 and s.view.sky != "clear":
        return s.line("weather", sky=s.view.sky)
    if topic == 5 and s.affairs.meal_price > 2:
        return s.line("prices", price=s.affairs.meal_price)
    if topic == 6 and s.traits.charity > 50:
        return s.line("nudge", other=other)
    return ""


def reply(s: Situation) -> Decision:
    """The reaction of one who has been spoken to."""
    said = (m for m in reversed(s.seen.news) if m.topic == "speech" and m.target == s.name)
    speaker = next((memory.about for memory in said), None) or ""
    # One answer in a tick, and none to an answer, so that scripts do not chatter.
    has_spoken = any(m.kind == DEED for m in s.seen.mind.speech_since(s.seen.key.tick))
    if has_spoken or speaker not in s.view.present or not s.luck.chance(s.traits.sociability):
        return Decision(reason="I have nothing to add.")
    occasion = "to_enemy" if s.trust(speaker) <= -25 else "reply"
    words = call("say", to=speaker, text=s.line(occasion, other=speaker))
    return Decision([words], f"{speaker} spoke to me.")
