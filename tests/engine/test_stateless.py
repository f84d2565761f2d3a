import pytest

import longtown

THINK = 'Decision([Call("think", {"text": str(%s)}), Call("wait")])'


def play(db, tmp_path, before, body, thought):
    path = tmp_path / "mine.py"
    path.write_text(
        f"import itertools, random\nfrom longtown.extend import *\n{before}\n"
        f"@policy\ndef mine(seen, kept=[]):\n    {body}\n    return {THINK % thought}\n"
    )
    return longtown.run(model="scripted/mine", plugins=[str(path)], agents=2, days=0.1, db=db)


@pytest.mark.parametrize(
    ("before", "body", "thought"),
    [
        ("N = 0", "global N; N += 1", "N"),
        ("MET = set()", "first = seen.key.agent not in MET; MET.add(seen.key.agent)", "first"),
        ("", "kept.append(1)", "len(kept)"),
        ("class Tally: n = 0", "Tally.n += 1", "Tally.n"),
        ("IDS = itertools.count()\ndef fresh(): return next(IDS)", "pass", "fresh()"),
        ("", "pass", "random.random()"),
    ],
)
def test_a_policy_that_keeps_state_is_pointed_to_agent(db, tmp_path, before, body, thought):
    with pytest.raises(longtown.BadInput, match=r"'mine' keeps state .* @agent"):
        play(db, tmp_path, before, body, thought)


@pytest.mark.parametrize(
    ("before", "body", "thought"),
    [
        ("LOG = []", "LOG.append(seen.key)", "seen.luck.below(100)"),
        ("CACHE = {}", "pass", "CACHE.setdefault(seen.key.tick, seen.key.tick**2)"),
    ],
)
def test_a_log_or_a_cache_is_no_state(db, tmp_path, before, body, thought):
    assert longtown.replay(play(db, tmp_path, before, body, thought)).matches
