"""How much a sentence sounds like a promise, a debt or an accusation, from its grammar and words.

No single word decides. A promise is usually the speaker, the hearer, a time to come and something
that changes hands, all in one sentence. The cues are English; figures count in any language.
"""

import re
from functools import lru_cache
from itertools import pairwise

from longtown.memory.sentences import sentences_of

SMALL_TALK = 40  # What weighs less binds nobody.


def _any_of(words: str) -> re.Pattern[str]:
    """Patterns between spaces, in which `_` stands for a space."""
    return re.compile(rf"\b(?:{'|'.join(words.split()).replace('_', ' ')})\b")


_SPEAKER = _any_of("i me my mine myself we us our let's")
_HEARER = _any_of("you your yours yourself")
_OWN_FUTURE = _any_of(
    r"""(?:i|we)(?:'ll|_will|_shall|_won't|_shan't|_intend|_can_do) (?:will|shall)_i ^gonna
    (?:i'm|i_am|we're|we_are)_(?:not_|still_)?\w+ing"""
)
_FUTURE = _any_of(r"\w+'ll will shall won't shan't going_to gonna (?:is|are)_\w+ing")
_TO_HEARER = _any_of(
    r"""(?:to|for|with|by|toward|towards|at|on|into)_your? yours
    (?:give|pay|repay|bring|send|lend|owe|buy|get|feed|help|back|teach|hand|cover)\w*_your?
    you(?:'ll|_will|_shall|_can|_may)?_(?:get|have|receive|keep)"""
)
_AT_OWN_COST = _any_of(
    r"""(?:from|by|to|on)_me mine my_(?:share|treat|expense|account|side|vote|ballot) yours
    expect_me"""
)
# It holds whatever comes, or for good.
_UNCONDITIONAL = _any_of(
    r"""from_(?:now|this_day|today) starting_(?:now|today|tomorrow) (?:never|ever)_again for_good
    (?:n't|not|never|no_more)_[\w_]+_again as_long_as while_i whatever wherever however even_if
    any_(?:hour|time) first_thing the_(?:minute|moment) (?:nobody|no_one)"""
)
_FOR_ONESELF = _any_of("myself my_own")
_TRANSFER = _any_of(
    """give giving pay paying payable paid_for repay\\w* bring\\w* return\\w* lend\\w* send\\w*
    hand deliver\\w* cover\\w* share split buy buying sell back aside help support vote
    protect defend take keep save provide supply transfer contribute reimburse refund"""
)
# These need someone on the other side, so they imply the hearer.
_PAYS = _any_of(
    r"(?:i|we)(?:'\w+)?(?:_\w+){0,2}_"
    r"(?:pay|repay|return|deliver|lend|cover|match|bring|put_up|chip_in|good_for)\w*"
)
_OBLIGATION = _any_of(
    r"""promis\w+ swear vow\w* pledg\w+ commit\w* guarantee\w* undertake assur\w+ oath owe[ds]?
    owing debts? loan iou repay\w* a_deal deal(?=[.!:,]) agreed bargain my_word count_(?:on|me)
    (?:rely|depend|bank)_on trust_me in_return in_exchange settle\w* square make_(?:it|this)_up
    hold_(?:me|you)_to shake_on without_fail no_matter whatever_happens i_mean_it
    see_to_(?:it|that)"""
)
_SECRECY = _any_of(
    r"""secret\w* lips_\w+_sealed between_(?:us|ourselves) (?:breathe|say|not)_(?:a|one)_word a_soul
    (?:won't|never|not)_(?:tell|mention|repeat|reveal) in_confidence to_(?:the|my)_grave"""
)
_DONE_ALREADY = _any_of(
    r"""consider_(?:it|your|that|the) as_good_as taken_care_of got_your_back on_my_(?:watch|honou?r)
    cross_my_heart hand_on_heart (?:put|sign|mark|count)_me leave_[\w_]+_to_me \w+'s_on_me
    i've_got_your you_have_my ^will_do ^on_it"""
)
_WRONG = _any_of(
    r"""stole\w* steal\w* theft thief rob\w* cheat\w* betray\w* lied liar swindl\w+ threat\w*
    attack\w* assault\w* wrong(?:ed|s) never_paid"""
)
_STAKE = _any_of(
    """credits? coins? money meals? dinner lunch food wares? wages? shifts? votes? share harvest
    catch crops?"""
)
_AMOUNT = _any_of(
    r"""\d+ two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty
    fifty hundred dozen half third double twice"""
)
_DATE = _any_of(r"day_\d+")
_WHEN = _any_of(
    r"""day_\w+ tomorrow tonight next until once when whenever as_soon_as before after\w* if unless
    week \w+days?_(?:morning|evening) (?:mon|tues|wednes|thurs|fri|satur|sun)day"""
)
_HEDGE = _any_of(
    """maybe perhaps probably might could would hope wonder\\w* think doubt suppose guess wish
    seems? i_expect suspect suggest estimate (?<=\\s)should \\w+'d
    says said heard rumou?r according claims?"""
)
# Turns of phrase that hold "I will" or "you", and bind nobody.
_MANNER = _any_of(
    r"""thank_you (?:i'll|i_will)_(?:admit|say|grant|tell_you|bet|have_to|need_to)
    (?:walk|go|come|head|be)_back_(?:by|home) you_(?:look|seem|know) for_\w+_(?:hours|minutes)
    no_secret can(?:'t|not)_promise i_owe_my ^my_word(?=,) get_(?:used_to|the_hang) i_used_to
    if_you_ask_me (?:seems|sounds|looks|news)_to_me"""
)
_PAST = _any_of(r"was were had did told gave yesterday ago last (?:i|you|we)_\w{2,}[^e]ed")
_ASKING = _any_of(r"deals? agree\w* offer\w* borrow\w* len[dt] pay paid swore wrong harm\w* hurt")


@lru_cache(maxsize=16_384)
def sentence_weight(sentence: str) -> int:
    """About 100 for a plain promise, and under 50 for most small talk."""
    text = _MANNER.sub("", sentence.casefold().replace("’", "'"))

    def has(cue: re.Pattern[str]) -> bool:
        return cue.search(text) is not None

    speaker, hearer = has(_SPEAKER), has(_HEARER) or has(_PAYS)
    personal = speaker or hearer
    weight = 10 * speaker + 15 * hearer + 10 * (speaker and hearer)
    weight += 20 if has(_OWN_FUTURE) else 10 * has(_FUTURE)
    weight += 25 * (hearer and has(_OWN_FUTURE)) + 60 * (has(_SECRECY) or has(_DONE_ALREADY))
    weight -= 15 * (not personal) + 15 * (not hearer and has(_FOR_ONESELF))
    weight += 25 * has(_TO_HEARER) + 25 * has(_AT_OWN_COST) + 15 * has(_TRANSFER)
    weight += 20 * (personal and has(_UNCONDITIONAL))
    weight += 8 * (len(_AMOUNT.findall(_DATE.sub("", text))) > 1)  # Terms have two sides.
    weight += 12 * has(_STAKE) + 8 * has(_AMOUNT) + 10 * has(_WHEN)
    if has(_OBLIGATION) or has(_WRONG):
        weight += 50 if personal else 25
    elif has(_PAST):
        weight -= 20
    return max(weight - 25 * has(_HEDGE) - 35 * text.rstrip('"').endswith("?"), 0)


@lru_cache(maxsize=16_384)
def commitments_in(words: str) -> list[tuple[int, str]]:
    """The sentences of a speech that are more than small talk, with their weights."""
    sentences = sentences_of(words)
    found = {index: (sentence_weight(each), each) for index, each in enumerate(sentences)}
    # Short sentences are often halves of one thought: "Lend me five. You get six back."
    for index, pair in enumerate(map(" ".join, pairwise(sentences))):
        if len(pair) <= 90 and index in found:
            weight = sentence_weight(pair)
            if weight > max(found[index][0], found[index + 1][0]):
                found[index] = (weight, pair)
                del found[index + 1]
    return [each for each in found.values() if each[0] >= SMALL_TALK]


def asks_about_dealings(query: str) -> bool:
    text = query.casefold()
    return any(cue.search(text) for cue in (_OBLIGATION, _WRONG, _ASKING))
