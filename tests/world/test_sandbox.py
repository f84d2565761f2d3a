import asyncio

import pytest

from longtown.world.sandbox import run_step
from tests.support.website import website

DOUBLED = "a = [1]\nfor _ in range(20): a = [a, a]\n"  # A million ones, once written out.


def step(source, answers=(), milliseconds=10_000, **arguments):
    payload = {"source": source, "arguments": arguments, "answers": list(answers)}
    limits = {"seed": 1, "minute": 90, "milliseconds": milliseconds, "megabytes": 8}
    return asyncio.run(run_step(payload | limits)).value


def test_code_gives_what_it_printed_and_its_last_value():
    assert step("print('sum')\nsum(range(int(n)))", n="5") == {"output": "sum 10"}


def test_each_step_stops_at_the_next_tool_call():
    source = (
        "seen = use('look')\ntry:\n use('say', text=seen)\nexcept RuntimeError as e:\n print(e)"
    )
    seen, refused = {"ok": True, "text": "a gull"}, {"ok": False, "text": "Nobody is here."}
    assert step(source) == {"tool": "look", "args": {}}
    assert step(source, [seen]) == {"tool": "say", "args": {"text": "a gull"}}
    assert step(source, [seen, refused]) == {"output": "Nobody is here."}


def test_the_clock_and_luck_are_the_same_in_every_step():
    source = "import random, datetime\n(random.random(), str(datetime.datetime.now()))"
    assert step(source) == step(source)
    assert "2000-01-01 01:30" in step(source)["output"]


@pytest.mark.parametrize(
    ("source", "ending"),
    [
        ("'x' * 10**8", "MemoryError"),
        ("def f(): return f()\nf()", "RecursionError"),
        ("x = 1\n1 +", "(line 2)"),
        ("say('hi')", "NameError"),
        ("use()", "call a tool like this"),
        ("use('say', text='x' * 50000)", "20000 characters"),
        (f"{DOUBLED}use('say', text=a)", "20000 characters"),
        (f"{DOUBLED}a", "too large to show"),
        (f"{DOUBLED}class Box: pass\nbox = Box()\nbox.a = {{1: a}}\nbox", "too large to show"),
    ],
)
def test_code_that_fails_or_runs_away_ends_with_the_reason(source, ending):
    assert ending in step(source)["error"]


def test_code_that_never_ends_runs_out_of_time():
    assert "TimeoutError" in step("while True: pass", milliseconds=200)["error"]


def test_code_has_no_files_and_no_network(tmp_path):
    (tmp_path / "mine").write_text("private")
    assert "error" in step("open(path).read()", path=str(tmp_path / "mine"))
    assert "error" in step("open(path, 'w').write('x')", path=str(tmp_path / "new"))
    assert not (tmp_path / "new").exists()
    with website() as site:
        source = "import urllib.request\nurllib.request.urlopen(url)"
        assert "error" in step(source, url=site.serve("/", "hello"))
        assert site.visits == []
