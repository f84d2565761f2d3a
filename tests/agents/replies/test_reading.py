import json
from collections import Counter

import pytest

from longtown.agents.replies.echo import echo_native
from longtown.agents.replies.reading import read_reflection, read_turn
from tests.support.malformed import digest_reply, malformed_replies
from tests.support.parlour import TOOLS

HI = [("say", {"text": "hi"})]
CALL = '{"name": "say", "arguments": {"text": "hi"}}'


def native(*calls, finish="stop", ids=None):
    records = [
        {"id": ids[i] if ids else f"id{i}", "function": {"name": name, "arguments": args}}
        for i, (name, args) in enumerate(calls)
    ]
    return {"message": {"tool_calls": records}, "finish": finish}


def written(text, finish="stop"):
    return {"message": {"content": text}, "finish": finish}


def read(reply, in_json=False):
    return read_turn(reply, TOOLS, in_json=in_json, may_be_empty=False)


def calls_of(reading):
    return [(call.tool, call.args) for call in reading.calls if not call.problem]


def test_a_well_formed_reply_is_not_counted_as_repaired():
    as_json = written('{"reason": "r", "calls": [{"tool": "say", "args": {"text": "hi"}}]}')
    for reading in read(native(("say", '{"text": "hi"}'))), read(as_json, in_json=True):
        assert (calls_of(reading), reading.troubles) == (HI, [])


@pytest.mark.parametrize(
    ("name", "arguments", "meant"),
    [
        ("rest", "", [("rest", {})]),
        ("rest", None, [("rest", {})]),
        ("rest", "null", [("rest", {})]),
        ("say", json.dumps('{"text": "hi"}'), HI),
        ("say", json.dumps({"arguments": '{"text": "hi"}'}), HI),
        ("say", '{"parameters": {"text": "hi"}}', HI),
        ("invite", json.dumps({"guests": '["Bo"]'}), [("invite", {"guests": ["Bo"]})]),
        ("say", '{"text": "hi"}{"text": "hi"}', HI),
        ("say", '{}{"text": "hi"}', HI),
        ("say", '{"text": "hi"}{"text": "bye"}', [*HI, ("say", {"text": "bye"})]),
        ("say", "{'text': 'hi'}", HI),
        ("say", "{'text': \"it's }\"}", [("say", {"text": "it's }"})]),
        ("say", '{text: "hi",}', HI),
        ("say", '{"text": "hi"}}', HI),
        ("say", '{"text": "two\nlines"}', [("say", {"text": "two\nlines"})]),
        ("say", '```json\n{"text": "hi"}\n```', HI),
        ("functions.say", '{"text": "hi"}', HI),
        ("functions.say:0", '{"text": "hi"}', HI),
        ("default_api.say", '{"text": "hi"}', HI),
        ("say<|channel|>commentary", '{"text": "hi"}', HI),
    ],
)
def test_a_malformed_native_call_with_one_meaning_is_repaired(name, arguments, meant):
    reading = read(native((name, arguments)))
    assert (calls_of(reading), reading.troubles) == (meant, ["repaired"])


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"[{CALL}]",
        json.dumps(CALL),
        f"I'll greet them.\n```json\n{CALL}\n```",
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"<tool_call>{CALL}",
        "<tool_call><function=say><parameter=text>\nhi\n</parameter></function></tool_call>",
        '<function_calls><invoke name="say"><parameter name="text">hi</parameter></invoke>',
        "<tool_call>say\n<arg_key>text</arg_key>\n<arg_value>hi</arg_value>\n</tool_call>",
        '<function=say>{"text": "hi"}</function>',
        '[TOOL_CALLS]say[ARGS]{"text": "hi"}',
        '<|channel|>commentary to=functions.say <|constrain|>json<|message|>{"text": "hi"}',
        '{"name": "say", "parameters": {"text": "hi"}}',
        '{"type": "function", "function": {"name": "say", "arguments": "{\\"text\\": \\"hi\\"}"}}',
        "{'tool': 'say', 'text': 'hi'}",
        '{"say": {"text": "hi"}}',
        "[say(text='hi')]",
        "```tool_code\nprint(default_api.say('hi'))\n```",
        f'<think>Or {{"name": "rest", "arguments": {{}}}}?</think>{CALL}',
        f'Or {{"name": "rest", "arguments": {{}}}}? No.</think>{CALL}',
    ],
)
def test_a_call_written_in_the_text_is_read(text):
    reading = read(written(text))
    assert (calls_of(reading), reading.troubles) == (HI, ["repaired"])


@pytest.mark.parametrize(
    "text", ["I will stay put.", "Hmm {shrugs} it's late :{", "rest is good (they say)", '{"a": 1}']
)
def test_words_with_no_attempt_at_a_call_are_a_valid_reply(text):
    reading = read(written(text))
    assert (reading.calls, reading.problem, reading.words) == ([], "", text)


def test_thinking_tags_inside_an_argument_are_left_alone():
    text = '{"calls": [{"tool": "say", "args": {"text": "a </think> b"}}]}'
    assert calls_of(read(written(text), in_json=True)) == [("say", {"text": "a </think> b"})]


@pytest.mark.parametrize(
    "reply",
    [
        native(("say", "hi")),
        native(("say", '{"text": }')),
        native(("say", '{"text": "hi"} and then {"text"}')),
        native(("invite", '{"guests": ["Bo"]}{"hour": 3}')),
        native(("", "{}")),
        written("<tool_call>who knows, really</tool_call>"),
        written('{"calls": [7]}'),
        written("say(text=open('x'))"),
        written(""),
        written("x" * 200_000),
        written("", finish="malformed"),
    ],
)
def test_a_reply_with_no_one_meaning_gets_a_complaint_and_no_call(reply):
    reading = read(reply)
    assert reading.problem and not reading.calls


@pytest.mark.parametrize(
    "whole",
    [
        '{"guests": ["Bo", "Cy"], "hour": 19}',
        "{'guests': ['Bo', 'Cy'], 'hour': 19}",
        json.dumps('{"guests": ["Bo", "Cy"], "hour": 19}'),
    ],
)
def test_arguments_cut_at_any_point_are_never_acted_on_whatever_the_finish_reason(whole):
    for end in range(1, len(whole)):
        assert calls_of(read(native(("invite", whole[:end])))) == []


@pytest.mark.parametrize(
    "whole",
    [
        '{"reason": "r", "calls": [{"tool": "invite", "args": {"guests": ["Bo"], "hour": 19}}]}',
        '<tool_call>{"name": "invite", "arguments": {"guests": ["Bo"], "hour": 19}}</tool_call>',
        '<function=invite><parameter=guests>["Bo"]</parameter><parameter=hour>19</parameter></function>',
        "invite(guests=['Bo'], hour=19)",
    ],
)
def test_text_cut_at_any_point_gives_the_whole_call_or_none(whole):
    meant = calls_of(read(written(whole)))
    assert meant and int(meant[0][1]["hour"]) == 19
    for end in range(1, len(whole)):
        assert calls_of(read(written(whole[:end]))) in ([], meant)


def test_at_the_token_limit_the_last_call_is_dropped_even_if_the_server_closed_it():
    reading = read(native(("say", '{"text": "hi"}'), ("invite", '{"guests": []}'), finish="length"))
    assert (calls_of(reading), reading.troubles) == (HI, ["truncated"])


def test_thinking_that_never_ends_is_a_truncated_reply():
    assert read(written(f"<think>Perhaps {CALL}")).troubles == ["truncated"]


def test_nul_and_lone_surrogates_in_decoded_arguments_are_replaced():
    reading = read(native(("say", '{"text": "a\\u0000b\\ud800"}')))
    assert calls_of(reading) == [("say", {"text": "a\ufffdb\ufffd"})]


def test_the_echo_has_sound_ids_keeps_signed_ones_and_holds_no_fragment():
    ids = ["", "twin", "twin", "0b1f6c52-7d1e-4c7a-9a55-3f2f1f0e9d11", "x__thought__sig", "cut"]
    reply = native(*[("rest", "")] * 5, ("say", '{"text": "fragm'), ids=ids)
    echo = echo_native(reply["message"], read(reply), step=1)
    sent = [call["id"] for call in echo["tool_calls"]]
    assert sent == ["c00010000", "twin", "c00010002", "c00010003", "x__thought__sig"]
    assert {call["function"]["arguments"] for call in echo["tool_calls"]} == {"{}"}


@pytest.mark.parametrize(
    "text",
    [
        '{"reflection": "Bo is kind.", "episodes": [4, 99, 2]}',
        '```json\n{"reflection": "Bo is kind.", "episodes": ["[2]", "4"]}\n```',
        "Bo is kind. [2][4]",
    ],
)
def test_a_reflection_cites_only_episodes_that_it_was_shown(text):
    reading = read_reflection(written(text), {2, 4, 6})
    assert reading.cited == (2, 4) and reading.words.startswith("Bo is kind.")


def test_a_reflection_that_cites_nothing_is_sent_back():
    assert "cited none" in read_reflection(written("A fine day."), {1}).problem


def test_generated_malformed_replies_raise_nothing():
    outcomes = Counter(map(digest_reply, malformed_replies(seed=1, count=2000)))
    assert len(outcomes) == 3 and min(outcomes.values()) > 50


@pytest.mark.parametrize("key", ['"text"', "'text'", "text"])
@pytest.mark.parametrize(("depth", "readable"), [(90, True), (110, False), (900, False)])
def test_the_limit_on_nesting_is_ours_and_not_the_interpreters(key, depth, readable):
    arguments = f"```\n{{{key}: {'[' * depth}1{']' * depth}}}\n```"
    assert bool(calls_of(read(native(("say", arguments))))) == readable
