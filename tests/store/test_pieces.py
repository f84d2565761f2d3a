from hypothesis import given, settings
from hypothesis import strategies as st

from longtown.store.pieces import Cutter, joined
from longtown.world.inputs import ModelCall

TEXT = st.lists(st.sampled_from(["\n", "\\n", "\\", "},{", '"', "\x00", "é", "a line"])).map(
    "".join
)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(TEXT, max_size=3), max_size=4))
def test_every_request_comes_back_exactly(conversations):
    cutter = Cutter(0, 1)
    for texts in conversations:
        request = {
            "messages": [{"role": "user", "content": text} for text in texts],
            "tools": [{"name": text} for text in texts],
            "params": {"temperature": 0.5},
        }
        stored = cutter.request(ModelCall("m", **request))
        assert joined(stored, dict(cutter.new)) == request


def test_a_repeated_line_is_stored_once():
    cutter = Cutter(0, 1)
    for ending in ("one", "two"):
        cutter.request(ModelCall("m", [{"content": f"top\nthe same long line\n{ending}"}]))
    assert sum("the same long line" in text for _, text in cutter.new) == 1
