import json
import sys

import pytest

from longtown.agents.replies.reading import read_turn
from tests.support.parlour import TOOLS

MINIMAX = "]<]minimax[>["
SAID = {"text": 'Nets, {all} mended: "yes" (it\'s <b>so</b>)'}
MEANT = [("say", SAID), ("invite", {"guests": ["Bo", "Cy"], "hour": 19}), ("rest", {})]


def plain(value):
    return value if isinstance(value, str) else json.dumps(value)


def gemma(quote):
    def write(value):
        if isinstance(value, list):
            return f"[{','.join(map(write, value))}]"
        return f"{quote}{value}{quote}" if isinstance(value, str) else str(value)

    return write


def items(value):
    if isinstance(value, list):
        return "".join(f"{MINIMAX}<item>{item}{MINIMAX}</item>" for item in value)
    return str(value)


def family(call, around="CALLS", between="", argument="", comma="", value=plain):
    """A writer of calls: NAME, ARGS (JSON, or each `argument` with KEY and VALUE) and CALLS."""

    def write(calls):
        texts = []
        for name, args in calls:
            each = (argument.replace("KEY", k).replace("VALUE", value(v)) for k, v in args.items())
            written = comma.join(each) if argument else json.dumps(args)
            texts.append(call.replace("NAME", name).replace("$ARGS", written))
        return around.replace("$CALLS" if "$" in around else "CALLS", between.join(texts))

    return write


OBJECT = '{"name": "NAME", "arguments": $ARGS}'
PYTHON = {"call": "NAME($ARGS)", "argument": "KEY=VALUE", "comma": ", ", "value": repr}
QWEN = {"argument": "<parameter=KEY>\nVALUE\n</parameter>\n", "between": "\n"}
NAMED = '<parameter name="KEY">VALUE</parameter>\n'
FAMILIES = {
    "hermes": family(f"<tool_call>\n{OBJECT}\n</tool_call>", between="\n"),
    "qwen-xml": family("<tool_call>\n<function=NAME>\n$ARGS</function>\n</tool_call>", **QWEN),
    "qwen-open-tags": family("<function=NAME>$ARGS</function>", argument="<parameter=KEY>VALUE"),
    "seed": family("<seed:tool_call>\n<function=NAME>\n$ARGS</function></seed:tool_call>", **QWEN),
    "deepseek-v3": family(
        "<｜tool▁call▁begin｜>function<｜tool▁sep｜>NAME\n```json\n$ARGS\n```<｜tool▁call▁end｜>",
        "<｜tool▁calls▁begin｜>CALLS<｜tool▁calls▁end｜>",
    ),
    "deepseek-v3.1": family(
        "<｜tool▁call▁begin｜>NAME<｜tool▁sep｜>$ARGS<｜tool▁call▁end｜>",
        "<｜tool▁calls▁begin｜>CALLS<｜tool▁calls▁end｜>",
    ),
    "dsml": family(
        '<｜DSML｜invoke name="NAME">\n$ARGS</｜DSML｜invoke>\n',
        "<｜DSML｜tool_calls>\nCALLS</｜DSML｜tool_calls>",
        argument='<｜DSML｜parameter name="KEY" string="true">VALUE</｜DSML｜parameter>\n',
    ),
    "dsml-v4.1": family(
        '<｜DSML｜ invoke name="NAME">\n$ARGS</｜DSML｜ invoke>\n',
        "<｜DSML｜ calls>\nCALLS</｜DSML｜ calls>",
        argument='<｜DSML｜ parameter name="KEY" string="true">VALUE</｜DSML｜ parameter>\n',
    ),
    "gemma-4": family(
        "<|tool_call>call:NAME{$ARGS}<tool_call|>",
        **{"argument": "KEY:VALUE", "comma": ",", "value": gemma('<|"|>')},
    ),
    "functiongemma": family(
        "<start_function_call>call:NAME{$ARGS}<end_function_call>",
        **{"argument": "KEY:VALUE", "comma": ",", "value": gemma("<escape>")},
    ),
    "gemma-3": family(
        **PYTHON | {"call": "print(default_api.NAME($ARGS))"},
        **{"around": "```tool_code\nCALLS\n```", "between": "\n"},
    ),
    "llama-json": family('{"name": "NAME", "parameters": $ARGS}', "<|python_tag|>CALLS", "; "),
    "llama-tags": family("<function=NAME>$ARGS</function>"),
    "llama-built-in": family(**PYTHON | {"call": "<|python_tag|>NAME.call($ARGS)<|eom_id|>"}),
    "llama-python": family(**PYTHON, around="[CALLS]", between=", "),
    "llama-4": family(**PYTHON, around="<|python_start|>[CALLS]<|python_end|>", between=", "),
    "lfm": family(**PYTHON, around="<|tool_call_start|>[CALLS]<|tool_call_end|>", between=", "),
    "olmo": family(**PYTHON, around="<function_calls>CALLS</function_calls>", between="\n"),
    "mistral-list": family(OBJECT, "[TOOL_CALLS] [$CALLS]", ", "),
    "mistral": family("[TOOL_CALLS]NAME[ARGS]$ARGS"),
    "mistral-id": family("[TOOL_CALLS]NAME[CALL_ID]a1b2c3d4e[ARGS]$ARGS"),
    "glm": family(
        "<tool_call>NAME\n$ARGS</tool_call>",
        argument="<arg_key>KEY</arg_key>\n<arg_value>VALUE</arg_value>\n",
    ),
    "hunyuan": family(OBJECT, "<tool_calls>[CALLS]</tool_calls>", ", "),
    "hunyuan-3": family(
        "<tool_call:x>NAME<tool_sep:x>\n$ARGS</tool_call:x>",
        "<tool_calls:x>CALLS</tool_calls:x>",
        argument="<arg_key:x>KEY</arg_key:x>\n<arg_value:x>VALUE</arg_value:x>\n",
    ),
    "k2-horizon": family(
        "<ifm|tool_call>NAME\n$ARGS</ifm|tool_call>",
        argument="<ifm|arg_key>KEY</ifm|arg_key><ifm|arg_type>any</ifm|arg_type>"
        "<ifm|arg_value>VALUE</ifm|arg_value>",
    ),
    "kimi-k2": family(
        "<|tool_call_begin|>functions.NAME:0<|tool_call_argument_begin|>$ARGS<|tool_call_end|>",
        "<|tool_calls_section_begin|>CALLS<|tool_calls_section_end|>",
    ),
    "kimi-k3": family(
        '<|open|>call tool="NAME" index="1"<|sep|>$ARGS<|close|>call<|sep|>',
        "<|open|>tools<|sep|>CALLS<|close|>tools<|sep|>",
        argument='<|open|>argument key="KEY" type="string"<|sep|>VALUE<|close|>argument<|sep|>',
    ),
    "minimax-m2": family(
        '<invoke name="NAME">\n$ARGS</invoke>\n',
        "<minimax:tool_call>\nCALLS</minimax:tool_call>",
        argument=NAMED,
    ),
    "minimax-m3": family(
        ']<]minimax[>[<invoke name="NAME">$ARGS]<]minimax[>[</invoke>\n',
        "]<]minimax[>[<tool_call>\nCALLS]<]minimax[>[</tool_call>",
        **{"argument": "]<]minimax[>[<KEY>VALUE]<]minimax[>[</KEY>", "value": items},
    ),
    "minicpm": family(
        '<function name="NAME">$ARGS</function>',
        argument='<param name="KEY"><![CDATA[VALUE]]></param>',
    ),
    "step-3": family(
        '<｜tool_call_begin｜>function<｜tool_sep｜><steptml:invoke name="NAME">$ARGS'
        "</steptml:invoke><｜tool_call_end｜>",
        argument='<steptml:parameter name="KEY">VALUE</steptml:parameter>',
    ),
    "muse": family(
        '<atem:invoke name="NAME">\n$ARGS</atem:invoke>\n',
        "<atem:function_calls>\nCALLS</atem:function_calls><|eom|>",
        argument='<atem:parameter name="KEY">VALUE</atem:parameter>\n',
    ),
    "granite": family(OBJECT, "<|tool_call|>[CALLS]", ", "),
    "granite-20b": family(f"<function_call> {OBJECT}", between="\n"),
    "harmony": family(
        "<|start|>assistant<|channel|>commentary to=functions.NAME <|constrain|>json"
        "<|message|>$ARGS<|call|>"
    ),
    "harmony-role": family(
        "<|start|>assistant to=functions.NAME<|channel|>commentary json<|message|>$ARGS<|call|>"
    ),
    "command-r": family(
        '{"tool_call_id": "0", "tool_name": "NAME", "parameters": $ARGS}',
        *("<|START_ACTION|>[CALLS]<|END_ACTION|>", ","),
    ),
    "phi": family(OBJECT, "functools[CALLS]", ", "),
    "internlm": family(f"<|action_start|><|plugin|>\n{OBJECT}<|action_end|>"),
    "jamba": family(OBJECT, "<tool_calls>[\n  CALLS\n]</tool_calls>", ",\n"),
    "xlam": family(OBJECT, "```json\n[CALLS]\n```", ", "),
    "apertus": family('{"NAME": $ARGS}', "<|tools_prefix|>[CALLS]<|tools_suffix|>", ", "),
    "functionary": family(">>>NAME\n$ARGS"),
    "longcat": family(f"<longcat_tool_call>{OBJECT}</longcat_tool_call>"),
    "gigachat": family(f"<|message_sep|>function call<|role_sep|>\n{OBJECT}"),
    "solar": family("<|tool_call:name|>NAME<|tool_call:args|>$ARGS<|tool_call:end|>"),
    "plamo": family(
        "<|plamo:begin_tool_name:plamo|>NAME<|plamo:end_tool_name:plamo|>"
        "<|plamo:begin_tool_arguments:plamo|><|plamo:constrain|>json<|plamo:msg|>$ARGS"
        "<|plamo:end_tool_arguments:plamo|>"
    ),
    "react": family("Action: NAME\nAction Input: $ARGS", between="\n"),
    "tokens-dropped": family("NAME$ARGS", between="\n"),
}
every_family = pytest.mark.parametrize("write", FAMILIES.values(), ids=FAMILIES)


def read(text, thought="", may_be_empty=False):
    reply = {"message": {"content": text, "reasoning_content": thought}, "finish": "stop"}
    return read_turn(reply, TOOLS, in_json=False, may_be_empty=may_be_empty)


def calls_of(reading):
    return [(call.tool, call.args) for call in reading.calls if not call.problem]


@every_family
def test_calls_are_read_alone_after_a_sentence_and_at_the_end_of_thinking(write):
    for meant in MEANT[:1], MEANT[2:], MEANT:
        text = write(meant)
        after_words = f"I will tell the others.\n\n{text}"
        thinking = (read("", after_words), read(f"<think>{after_words}</think>"))
        for reading in read(text), read(after_words), *thinking:
            assert (calls_of(reading), reading.troubles) == (meant, ["repaired"])
        assert read(after_words).words == "I will tell the others."


@every_family
def test_a_call_that_was_only_considered_is_not_made(write):
    considered = write(MEANT[:1])
    assert read("I stay here.", considered).calls == []
    assert read("", f"{considered}\nNo, better not.", may_be_empty=True).calls == []
    assert calls_of(read("", f"{considered}\nNo, better not.\n{write(MEANT[2:])}")) == MEANT[2:]


@every_family
def test_a_call_cut_inside_its_arguments_is_a_bad_reply(write):
    whole = write(MEANT[1:2])
    for end in range(whole.index("guests") + 3, whole.index("19") + 3):
        reading = read(whole[:end])
        assert reading.problem and not reading.calls, whole[:end]


@every_family
def test_a_call_quoted_inside_an_argument_is_not_made(write):
    meant = [("say", {"text": f"Try this: {write(MEANT[2:])}".replace(MINIMAX, "")})]
    for outer in FAMILIES["hermes"], FAMILIES["llama-python"]:
        assert calls_of(read(outer(meant))) == meant


@pytest.mark.parametrize(
    "thought",
    [
        "<seed:think>%s</seed:think>",
        "[THINK]%s[/THINK]",
        "<|channel>thought\n%s<channel|>",
        "<|channel|>analysis<|message|>%s<|end|>",
        "<|START_THINKING|>%s<|END_THINKING|>",
    ],
)
def test_each_familys_thinking_is_set_aside(thought):
    write = FAMILIES["hermes"]
    assert calls_of(read(thought % write(MEANT[:1]) + write(MEANT[2:]))) == MEANT[2:]


@pytest.mark.parametrize(
    "text",
    [
        "I think {name} is nice.",
        "I think {tool} and {reason} are placeholders, and {name: Bo} is a note.",
        "I will say {nothing} [for now] (and rest).",
        "[rest] *rest* (rest) <b>rest</b>",
        "My vote(s) count, and I say (quietly) that I need rest.",
        "I vote: yes. I say: hello. I'll invite Bo, then rest.",
        "Action: rest until morning.",
        "Let me say this text: hello.",
        "[calls out to Bo] <sighs> 3 < 5 and 7 > 2",
        "Prices follow f(x=2), as [1] says.",
        "I'm sorry, but I can't help with that.<|im_end|>",
        "rest",
        "## rest\nPlan:\n- vote\n- rest",
        "我想休息（rest）一下。",
    ],
)
def test_prose_stays_words(text):
    reading = read(text)
    assert (reading.calls, reading.problem, reading.words) == ([], "", text)


@pytest.mark.parametrize(
    "text",
    [
        "<|begin_call|>speak|hello<|end_call|>",
        "<use_tool>say: hello</use_tool>",
        "<say><text>hello</text></say>",
        '<do what="say">hello</do>',
        "<rest/>",
        "⟦say⟧ hello",
        "«tool» say «arg» hello",
        "{{say: hello}}",
        '(say :text "hello")',
        "<execute>\nsay hello\n</execute>",
        "@@say text=hello@@",
        "<|x1|>say<|x2|>hello<|x3|>",
        "[TOOL_REQUEST] say hello [END_TOOL_REQUEST]",
        'Sure. say text="hello"',
        "tool: say\nargs:\n  text: hello",
        "- say:\n    text: hello",
        '{"cmd": "say", "with": ["hello"]}',
        '{"text": "hello"}',
        "vote(yes)",
        'I could use say(text="hello") but perhaps not.',
        "<function=say>hello</function>",
        "say: hello",
        'say "hello"',
        "[say] hello",
        "[say: hello]",
        '<Say text="hello" />',
        "{“name”: “say”, “arguments”: {“text”: “hello”}}",
        "&lt;tool_call&gt;{&quot;name&quot;: &quot;rest&quot;}&lt;/tool_call&gt;",
    ],
)
def test_an_attempt_in_any_other_markup_is_a_bad_reply(text):
    reading = read(text)
    assert reading.problem and not reading.calls and not reading.words


def test_a_bad_call_beside_a_good_one_is_refused_and_not_dropped():
    reading = read("[say(text=hello there), rest()]")
    assert [(call.tool, bool(call.problem)) for call in reading.calls] == [
        ("say", True),
        ("rest", False),
    ]


def test_a_python_string_may_hold_a_line_break():
    assert calls_of(read('say(text="one\ntwo")')) == [("say", {"text": "one\ntwo"})]


def test_an_unknown_tool_is_still_a_call():
    assert calls_of(read("[fly(high=true)]")) == [("fly", {"high": True})]


@pytest.mark.parametrize(
    "shard",
    [
        "{a:",
        "say(",
        "\nsay(x ",
        "<function=say>",
        "<parameter=a>",
        "say ",
        "<tool",
        '{"a":1}',
        "x(",
    ],
)
def test_the_work_on_hostile_text_grows_no_faster_than_the_text(shard):
    def steps(copies):
        count = 0

        def step(*_):
            nonlocal count
            count += 1

        sys.setprofile(step)
        try:
            read("Well " + shard * copies)
        finally:
            sys.setprofile(None)
        return count

    assert steps(2000) < 5 * steps(500)
