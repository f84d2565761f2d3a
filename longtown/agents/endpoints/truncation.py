"""Catching a server that cuts a long prompt and answers as if it had read it all."""

import asyncio
import itertools
import math
from collections.abc import Awaitable, Callable
from dataclasses import replace

from longtown.agents.chat import ChatRequest, Message, with_text
from longtown.agents.prompts.tokens import BYTES_PER_TOKEN, tokens_in, tokens_in_messages
from longtown.agents.settings import Measured
from longtown.world.text import canonical

_USUAL_WINDOWS = (2048, 4096, 8192, 16384, 32768)
LEAST_WINDOW = 256  # A count below this is a placeholder, not a measurement.
_TOLERANCE = 0.85  # Tokens per byte differ by this much between the prompts of one run.
# Each is one token to any tokenizer, and with its space four bytes, which we count as one.
_WORDS = ("one", "two", "six", "ten", "red", "sun", "sea", "day", "and", "the", "old")
_LEAST_FILLER = 200


def with_filler(message: Message, tokens: int) -> Message:
    words = " ".join(itertools.islice(itertools.cycle(_WORDS), tokens))
    return with_text(message, f"Ignore this filler: {words}")


def read_all_filler(grown: int, filler: int, tokens_per_byte: float) -> bool:
    return grown >= 0.9 * filler * min(tokens_per_byte * BYTES_PER_TOKEN, 1)


class TruncationCheck:
    """A server that cut a prompt reports no more tokens when the prompt is made longer.

    That costs a request. It is made for a prompt longer than any that the server is known to read
    whole, or one that came to fewer tokens than its bytes should.
    """

    def __init__(
        self, measured: Measured | None, count: Callable[[ChatRequest], Awaitable[int | None]]
    ) -> None:
        """`count` sends a request and gives its reported tokens, or None if it is refused."""
        self._count = count
        self._ratio = measured.tokens_per_byte * BYTES_PER_TOKEN if measured else 0.0
        self._lowest_ratio = self._ratio
        # In our own count of tokens.
        self._longest = measured.longest_prompt / self._ratio if measured else math.inf
        self._windows: set[int] = set()
        self._placeholders: set[int] = set()
        self._one_at_a_time = asyncio.Lock()

    async def was_cut(self, request: ChatRequest, reported: int) -> bool:
        if reported < LEAST_WINDOW:
            return False
        if not self._ratio:
            return _is_far_too_few(reported, request)
        if not self._is_suspect(request, reported):
            return False
        async with self._one_at_a_time:
            if reported in self._windows:
                return True
            return self._is_suspect(request, reported) and await self._test(request, reported)

    def _is_suspect(self, request: ChatRequest, reported: int) -> bool:
        size = request.tokens
        too_few = reported < _TOLERANCE * self._lowest_ratio * size
        return (size > self._longest or too_few) and reported not in self._placeholders

    async def _test(self, request: ChatRequest, reported: int) -> bool:
        size, messages = request.tokens, list(request.messages)
        filler = max(size // 4, _LEAST_FILLER)
        # Some servers drop the oldest message but the system's, so that is where it goes.
        first = next(index for index, each in enumerate(messages) if each["role"] == "user")
        messages[first] = with_filler(messages[first], filler)
        longer = await self._count(replace(request, messages=messages))
        if longer is not None and longer <= reported:
            is_placeholder = await self._is_placeholder(request, reported)
            (self._placeholders if is_placeholder else self._windows).add(reported)
            return not is_placeholder
        self._lowest_ratio = min(self._lowest_ratio, reported / size)
        if longer is None:
            self._longest = math.inf  # It refuses what is too long.
        else:
            self._longest = max(
                self._longest, size + min((longer - reported) / self._ratio, filler)
            )
        return False

    async def _is_placeholder(self, request: ChatRequest, reported: int) -> bool:
        """Whether the server gives the same count for a prompt far too short to have as many."""
        messages = [
            each | {"content": each["content"][-len(each["content"]) // 4 :]}
            if isinstance(each["content"], str)
            else each
            for each in itertools.takewhile(lambda m: m["role"] != "assistant", request.messages)
        ]
        form = request.form
        tools = form.tools[: math.ceil(len(form.tools) / 4)]
        form = replace(form, tools=tools, tokens=tokens_in(canonical(tools)))
        shorter = replace(request, messages=messages, form=form)
        if shorter.tokens * self._ratio > _TOLERANCE * reported:
            return False
        return await self._count(shorter) == reported


def _is_far_too_few(reported: int, request: ChatRequest) -> bool:
    """For a server that was not measured: fewer tokens than any tokenizer would make.

    Some providers render tools in a third of the tokens of their JSON.
    """
    in_messages, in_tools = tokens_in_messages(request.messages), request.form.tokens
    filled_a_window = reported in _USUAL_WINDOWS and reported < 0.9 * (in_messages + in_tools)
    return filled_a_window or reported < 0.65 * in_messages + 0.3 * in_tools
