from contextlib import suppress

import pytest

from longtown.memory.beliefs import Beliefs
from longtown.memory.bonds import shift_trust
from longtown.memory.minds import Minds
from longtown.memory.vectors import Vector
from longtown.world.entities import Agent

KEY = "Cleo buried a brass key under the pier."


def chatter(count):
    return [f"{name} took {n} credits." for n in range(count // 2) for name in ("Bram", "Cleo")]


def test_a_rare_shared_word_outweighs_a_common_one_and_recency(ada):
    ada = ada()
    ada.lives(KEY, *chatter(60))
    assert ada.recalls("Where does Cleo keep her keys?") == [KEY]


def test_words_match_in_scripts_without_spaces(ada):
    ada = ada()
    ada.lives("钥匙埋在码头下面", *chatter(40))
    assert ada.recalls("钥匙在哪里") == ["钥匙埋在码头下面"]


def test_among_equal_matches_the_important_and_then_the_recent_come_first(ada):
    ada = ada()
    ada.lives("A fire at the mill.", importance=9)
    ada.lives("A fire at the farm.", *chatter(96), "A fire at the cafe.", *chatter(96))
    assert [text[-5:-1] for text in ada.recalls("fire", 3)] == ["mill", "cafe", "farm"]


def test_a_repeated_memory_is_recalled_once(ada):
    ada = ada()
    ada.lives("The gull is back.", "The gull is back.")
    assert ada.recalls("gull", 5) == ["The gull is back."]


def test_a_full_mind_forgets_the_commonplace_and_keeps_the_singular(ada):
    ada = ada(capacity=60)
    ada.lives(KEY)
    ada.lives(*chatter(2000), importance=7)
    assert len(ada.mind.memories) <= 60
    assert ada.recalls("brass key") == [KEY]


def test_every_archived_episode_is_a_source_of_exactly_one_summary(ada):
    ada = ada(capacity=60)
    ada.lives(*chatter(400))
    summaries = [memory for memory in ada.made if memory.kind == "summary"]
    archived = [m.id for m in ada.made if m.kind == "episode" and m.id not in ada.mind.memories]
    assert sorted(id for summary in summaries for id in summary.sources) == archived
    assert summaries[0].text.startswith("Day")
    assert "often with Bram" in summaries[0].text
    assert not any(memory.kind == "summary" for memory in ada.mind.since(0))


def test_what_is_notable_moves_on_with_time_and_can_be_asked_for_again(ada):
    ada = ada()
    ada.lives("First.", "Second.")
    assert [m.text for m in ada.mind.notable(1).witnessed["speech"]] == ["Second.", "First."]
    ada.lives("Routine.", importance=2)
    ada.lives("My own.", kind="deed")
    assert [m.text for m in ada.mind.notable(2).witnessed["speech"]] == ["Second."]
    assert [m.text for m in ada.mind.notable(3).deeds["speech"]] == ["My own."]
    assert len(ada.mind.notable(1).witnessed["speech"]) == 2


def test_a_reloaded_mind_recalls_what_the_living_one_does(ada):
    ada = ada(capacity=60)
    for text in (KEY, *chatter(200)):
        ada.lives(text)
        ada.recalls("credits")
    reloaded = Minds(ada.world, ada.minds.settings, ada.minds.held()).of("Ada")
    assert reloaded.next_id == ada.mind.next_id
    assert reloaded.recall("Bram's 71 credits", 8) == ada.mind.recall("Bram's 71 credits", 8)


def test_a_memory_that_was_undone_cannot_be_recalled(ada):
    ada = ada()
    mark = ada.world.state.begin()
    ada.minds.remember("Ada", "note", KEY, 7)
    assert ada.recalls("key") == [KEY]
    ada.world.state.undo(mark)
    assert ada.recalls("key") == []


@pytest.mark.parametrize("off", ["episodic", "relational", "beliefs", "summaries"])
def test_each_kind_of_memory_can_be_switched_off(ada, off):
    ada = ada(capacity=20, **{off: False})
    state = ada.world.state
    state.add(Beliefs("Ada", ("Tides turn.",)))
    shift_trust(ada.world, ada.agent, state.add(Agent("Bram", "Bram", 1)), 5, "a gift")
    ada.lives(*chatter(60))
    present = {
        "episodic": ada.recalls("credits"),
        "relational": ada.mind.bonds(),
        "beliefs": ada.mind.beliefs(),
        "summaries": [memory for memory in ada.made if memory.kind == "summary"],
    }
    missing = {kind for kind, found in present.items() if not found}
    assert missing == ({off, "summaries"} if off == "episodic" else {off})


def embed_by_subject(ada):
    """Answer the mind's requests with one dimension for each subject; return the texts asked."""
    subjects = (("boat", "ship"), ("bread", "loaf"), ("credits",))
    steps, answer, asked = ada.minds.embed_new(), None, []
    with suppress(StopIteration):
        while texts := steps.send(answer).payload["texts"]:
            asked += texts
            answer = {"vectors": [[any(w in t for w in ws) for ws in subjects] for t in texts]}
    return asked


def test_embeddings_recall_what_shares_no_word_with_the_present(ada):
    ada = ada(embedding_model="openai/embed")
    ada.lives("The boat leaks.", "The bread burned.", *chatter(40))
    before = ada.mind.next_id
    ada.lives("A ship!", "Another ship!", "A third ship!")
    assert ada.mind.recall("ship", 1, before)[0].text != "The boat leaks."
    embed_by_subject(ada)
    assert ada.mind.recall("ship", 1, before)[0].text == "The boat leaks."


def test_a_memory_is_embedded_once_and_its_vector_is_archived_with_it(ada):
    ada = ada(embedding_model="openai/embed", capacity=20)
    ada.lives(*chatter(20))
    assert len(embed_by_subject(ada)) == 20
    assert embed_by_subject(ada) == []
    ada.lives(KEY)
    assert {v.memory for v in ada.world.state.all(Vector).values()} < set(ada.mind.memories)
