"""An event's text is worded for those who witnessed it. This words it for a reader of the run."""

import re
from collections.abc import Mapping

from longtown.store.reads import Row

# What follows a quotation mark or a colon may be an agent's own words, which stay as they are.
_OWN_WORDS = re.compile('[":]')
_SECOND_PERSON = re.compile(r"\b[Yy]ou(r?)\b")
_REWORDED = {
    r"You are (hungry|starving), and die in (\d+h) .*": r"{name} is \1, and \2 from death.",
    r"You (reached .*)": r"{name} \1",
    r"Your calendar: you (host .*)": r"{name} is reminded to \1",
    r"Your calendar: (.*)": r'{name} is reminded: "\1"',
}


def narrated(event: Row, names: Mapping[str, str]) -> str:
    """`names` has the agents whose name is not their id."""
    text: str = event["text"]
    witnesses = event["seen_by"]
    addressed = event["target"] or (witnesses[0] if len(witnesses) == 1 else None)
    lead = _OWN_WORDS.split(text, 1)[0]
    if not _SECOND_PERSON.search(lead):
        return text
    name = names.get(addressed, addressed) if addressed else None
    for pattern, wording in _REWORDED.items():
        if name and (found := re.fullmatch(pattern, text, re.DOTALL)):
            return found.expand(wording).replace("{name}", name, 1)
    # A verb that follows "You" would have to change too.
    if not name or re.search(r"\bYou\b", lead):
        return f'{name} was told: "{text}"' if name else f'Those present were told: "{text}"'
    named = _SECOND_PERSON.sub(lambda word: name + "'s" * bool(word[1]), lead)
    return named + text[len(lead) :]
