from dataclasses import dataclass

from hypothesis import given, settings
from hypothesis import strategies as st

from longtown.world.luck import Luck
from longtown.world.state import Entity, State


@dataclass(eq=False)
class Jar(Entity):
    table = "jar"
    beans: int = 0


IDS = st.sampled_from("abcd")
EDITS = st.lists(st.tuples(st.sampled_from(["add", "remove", "set"]), IDS, st.integers(0, 2)))


def edit(state, edits):
    for verb, id, beans in edits:
        jar = state.get(Jar, id)
        if jar is None:
            state.add(Jar(id, beans))
        elif verb == "remove":
            state.remove(jar)
        else:
            jar.beans = beans


def contents(state):
    by_beans = [[jar.id for jar in state.where(Jar, "beans", beans)] for beans in range(3)]
    return [(jar.id, jar.beans) for jar in state.all(Jar).values()], by_beans


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.lists(st.tuples(EDITS, st.booleans()), max_size=3), max_size=4))
def test_the_stored_changes_reload_to_the_same_entities_order_and_hash(ticks):
    state, stored = State(), []
    for calls in ticks:
        for edits, refused in calls:
            before, mark = contents(state), state.begin()
            edit(state, edits)
            if refused:
                state.undo(mark)
                assert contents(state) == before
            state.keep()
        stored += state.flush()
        for reloaded in (State(stored), State(state.snapshot())):
            assert contents(reloaded) == contents(state)
            assert reloaded.hash_sum == state.hash_sum


def test_any_change_changes_the_hash_and_changing_back_restores_it():
    state = State()
    jar = state.add(Jar("a"))
    sums = []
    for beans in (0, 1, 0):
        jar.beans = beans
        state.flush()
        sums.append(state.hash_sum)
    assert sums[0] == sums[2] != sums[1]


def test_a_stream_gives_the_same_draws_in_every_python():
    luck = Luck(7, "order", 1, "Ada")
    assert [luck.below(1000) for _ in range(4)] == [945, 428, 270, 364]


def test_draws_are_even():
    firsts = [Luck(0, "test", tick).below(4) for tick in range(4000)]
    assert all(900 < firsts.count(face) < 1100 for face in range(4))
