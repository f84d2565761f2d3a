"""The markup in which open model families write calls and thinking, and the signs of any other.

Every repetition here is bounded or possessive, so that hostile text is read in linear time.
"""

import re
from xml.sax.saxutils import unescape

from longtown.agents.replies.calls import Tools

_NAME = r"([\w.:-]{1,100}+)"
_NAMED = rf"""\s?name\s?=\s?["']?{_NAME}["']?[^<>]{{0,200}}+>"""
_GLM = r"(?:ifm\|)?{}(?::\w{{1,20}})?>"  # K2 Horizon adds a prefix, and Hunyuan a suffix.

# What names the tool, before its arguments. Families that write the name inside a JSON object
# (Hermes, Llama, Granite, Command R, Phi, InternLM, Jamba, xLAM, Apertus, LongCat, GigaChat) or
# write Python (Llama, LFM, OLMo, Gemma 3) need no line here, whatever they wrap it in.
_HEADS = (
    rf"<function\s?=\s?{_NAME}>",  # Qwen, Seed, Step 3.5, Nemotron, Functionary 3.1
    rf"<[^<>\s/]{{0,20}}? ?(?:invoke|function){_NAMED}",  # DSML, MiniMax, Step 3, MiniCPM, Muse
    rf'<\|open\|> ?call tool="{_NAME}"[^<>]{{0,200}}+<\|sep\|>',  # Kimi K3
    rf"<{_GLM.format('tool_call')}\s*+{_NAME}\s*+(?:<{_GLM.format('tool_sep')})?"
    r"(?=\s*+(?:[<{]|\Z))",  # GLM, Hunyuan, Ling, Poolside
    rf"\bcall:{_NAME}(?=\{{)",  # Gemma 4, FunctionGemma
    rf"function<｜tool▁sep｜>{_NAME}",  # DeepSeek V3
    rf"<｜tool▁call▁begin｜>(?!function<){_NAME}<｜tool▁sep｜>",  # DeepSeek V3.1
    rf"<\|tool_call_begin\|>\s*+{_NAME}\s*+<\|tool_call_argument_begin\|>",  # Kimi K2
    rf"\[TOOL_CALLS\]\s*+{_NAME}(?!\()(?:\[CALL_ID\]\w*+)?(?:\[ARGS\])?",  # Mistral
    r"\bto=(functions\.\w{1,100}+)",  # Harmony
    rf"<\|tool_call:name\|>{_NAME}",  # Solar
    rf"<\|plamo:begin_tool_name:plamo\|>{_NAME}",  # PLaMo
    rf">>>(?!all\n){_NAME}(?=\n\{{)",  # Functionary 3.2
    rf"\bAction: ?{_NAME}\s*+Action Input:",  # ReAct
)
HEAD = re.compile("|".join(_HEADS))
# The arguments that follow a head are a JSON object, or tags of these kinds up to a `CALL_END`.
PARAMETER = re.compile(
    rf"<parameter\s?=\s?{_NAME}>|<[^<>\s/]{{0,20}}? ?param(?:eter)?{_NAMED}"
    rf'|<\|open\|> ?argument key="{_NAME}"[^<>]{{0,200}}+<\|sep\|>'
    rf"|<{_GLM.format('arg_key')}{_NAME}</{_GLM.format('arg_key')}\s*+"
    rf"(?:<ifm\|arg_type>[^<]{{0,50}}+</ifm\|arg_type>\s*+)?<{_GLM.format('arg_value')}"
)
PARAMETER_END = re.compile(
    r"</[^<>\s]{0,20}? ?(?:param(?:eter)?|arg_value)(?::\w{1,20})?>"
    r"|<\|close\|> ?argument ?<\|sep\|>"
)
ELEMENT = re.compile(r"<(\w{1,100}+)>")  # MiniMax M3 names the tag for the parameter.
CALL_END = re.compile(
    r"</[^<>\s]{0,20}? ?(?:function|invoke|tool_call)(?::\w{1,20})?>|<\|close\|> ?call\b"
    r"|<[|｜]tool.call.end[|｜]>"
)
MINIMAX_PREFIX = "]<]minimax[>["

# Any family's tags and special tokens, with the words that go between them.
MARKUP = re.compile(
    r"<[^<>\s][^<>\n]{0,80}+>|\[/?[A-Z_]{4,30}+\]|```\w{0,20}+|\bfunctools(?=\[)|>>>all\b"
    r"|(?<=>) ?(?:assistant|commentary|analysis|json|tools|function(?: call)?)\b"
    r"|\b(?:json|code)(?=[<{])"
)

THOUGHT_START = re.compile(
    r"<(?:\w{1,10}[:|])?think(?:ing)?(?::\w{1,20})?>|\[THINK\]|◁think▷|<scratch_pad>"
    r"|<\|channel>thought|<\|(?:START_THINKING|inner_prefix|plamo:begin_think:plamo)\|>"
    r"|<\|open\|>think<\|sep\|>"
)
# The prompt may have opened the thought, so all that precedes one of these is thinking.
THOUGHT_END = re.compile(
    r"</(?:\w{1,10}[:|])?think(?:ing)?(?::\w{1,20})?>|\[/THINK\]|◁/think▷|</scratch_pad>"
    r"|<channel\|>|<\|(?:END_THINKING|inner_suffix|plamo:end_think:plamo)\|>"
    r"|<\|close\|>think<\|sep\|>"
)
# Harmony, Solar, Inkling and Muse end a thought as they end any message.
THOUGHT_MESSAGE = re.compile(
    r"(?:<\|channel\|>analysis<\|message\|>|<\|(?:think|content_thinking)\|>|to=self<\|message\|>)"
    r".*?(?:<\|(?:end|end_message|eom)\|>|\Z)",
    re.DOTALL,
)

_CALL_WORD = r"(?:tool|func|invoke|call)"
CALL_MARKUP = re.compile(
    rf"[<⟦【][^<>\s]{{0,30}}?(?:(?<![a-z])(?:tool|func|invoke|call(?![a-z])|python|plugin)"
    rf"|_action|action_)[^<>\n]{{0,200}}+(?:[>⟧】]|\Z)|<｜DSML|\bto=functions\.|\bfunctools\["
    rf"|\[/?(?:tool|function)[_ ]?(?:call|use|request|code)|\[/?{_CALL_WORD}s?[\]:=]"
    rf"|```{_CALL_WORD}|\bcall:\w{{1,100}}+\{{",
    re.IGNORECASE,
)
_CALL_KEY = re.compile(
    r"""[{,]\s*+(?:["']?(?:tool|tool_name|calls|tool_calls|function|arguments)["']?"""
    r"""|["'](?:name|action|reason|args|parameters)["'])\s*+:"""
)
_WORD = re.compile(r"\w++")
_STRAIGHT_QUOTES = str.maketrans("“”„", '"""')
# A text that opens with a name and goes on to its argument: say: hi, say "hi" or [say] hi.
_COMMAND = re.compile(r"""[\[`*]{0,2}+(\w{1,100}+)[`*]{0,2}+(?: ?[:\]]\s*+\S| ["'])""")
_NEAR = 120
# What stands before and after a tool's name where it is called and not spoken of.
_SET_OFF = re.compile(r"(?:\A|[^\w\s,'’])[ \t]*+\Z|\n[ \t]*+\Z")
_IN_MARKUP = re.compile(
    r"""(?:</?|[⟦⟪【〈▶►] ?|([@%:<>§|^{\[])\1 ?|\A/|\n/|<[^<>]*=["']?"""
    r"|<(?!/|(?:b|i|u|em|strong)>)[^<>\s]+>\s*)\Z"
)
_LABELLED = re.compile(
    r"""(?i:\b(?:tool|function|action|call|command)(?:[_ ]?(?:name|call|use))?)["'*]*\s?[:=]"""
    r"""[\s"'`*]*\Z|\b(?:CALL|TOOL|INVOKE) \Z|[^\w\s](?i:tool|function)[^\w\s]?\s\Z"""
)
_SENTENCE_GOES_ON = re.compile(r"[,.!?]? [^\W\d]++(?![=:])|[.!?]\s*+\Z|\n\n")
_ARGUMENT = re.compile(
    r"(?:[^\w.!?]|\b(?:args|arguments|params|parameters|input|with)\b)++(?P<key>\w++)"
    r"""(?:["']?\s?(?:[=>→]|(?P<colon>:))| ["'])"""
)


def looks_like_a_call(text: str, tools: Tools) -> bool:
    """Whether text that no syntax could read was meant as a call, in whatever markup."""
    text = unescape(text, {"&quot;": '"'}).translate(_STRAIGHT_QUOTES)
    if CALL_MARKUP.search(text) or _CALL_KEY.search(text):
        return True
    opening = _COMMAND.match(text)
    if opening and (tool := tools.get(opening[1])) and tool.parameters:
        return True
    for word in _WORD.finditer(text):
        in_tag = text.endswith("<", 0, word.start())
        if not (tool := tools.get(word[0].lower() if in_tag else word[0])):
            continue
        before = text[max(0, word.start() - _NEAR) : word.start()]
        after = text[word.end() : word.end() + _NEAR]
        argument = _ARGUMENT.match(after)
        if argument and argument["key"] in tool.parameters:
            in_words = argument["colon"] or argument[0][-1] in "\"'"
            if not in_words or _SET_OFF.search(before[-20:]):
                return True
        if _IN_MARKUP.search(before):
            return True
        if _LABELLED.search(before[-40:]) and not _SENTENCE_GOES_ON.match(after):
            return True
    return False
