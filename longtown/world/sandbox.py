"""Running agents' code in pydantic-monty: no files, no network, limited time and memory.

One step takes the source and the answers to the tool calls made so far, runs the code from the
top, and stops at the next call or at the end. So each step is one recorded input, and nothing is
left suspended between steps.
"""

import asyncio
import sys
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib import metadata
from itertools import islice
from typing import Any, Literal

from pydantic import Field

from longtown.files.settings import Settings
from longtown.world.inputs import Answer, Call, Request, Result, Steps
from longtown.world.text import clean_json, one_line
from longtown.world.turn import Refusal, Turn

SANDBOX = "sandbox"
_MAX_OUTPUT = 600
_MAX_PRINTED = 100_000
_MAX_CALL = 20_000
# Where it can be had, CPU time keeps a busy machine from timing honest code out.
_CLOCK: Literal["cpu", "wall"] = "cpu" if sys.platform == "linux" else "wall"
_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)


class CodeLimits(Settings):
    milliseconds: int = Field(1000, ge=1, le=10_000, description="Running time of one program.")
    megabytes: int = Field(32, ge=1, le=512, description="Memory of one program.")
    tool_calls: int = Field(6, ge=0, le=50, description="Tools that one program may use.")


def run_program(
    turn: Turn[Any, Any], source: str, arguments: dict[str, Any], limits: CodeLimits
) -> Steps[str]:
    """Run code whose `use(tool, **args)` acts as this agent. Code that fails is refused."""
    answers: list[dict[str, Any]] = []
    program = {
        "source": source,
        "arguments": arguments,
        "seed": turn.luck("code").below(2**31),
        "minute": turn.world.now,
        "milliseconds": limits.milliseconds,
        "megabytes": limits.megabytes,
    }
    while True:
        step = yield Request(SANDBOX, {**program, "answers": list(answers)})
        if "error" in step:
            raise Refusal(f"The code failed: {step['error']}")
        if "output" in step:
            return str(step["output"])
        if len(answers) >= limits.tool_calls:
            raise Refusal(f"Code may use at most {limits.tool_calls} tools in one run.")
        result: Result = yield Call(step["tool"], step["args"])
        answers.append({"ok": result.ok, "text": result.text})


async def run_step(payload: dict[str, Any]) -> Answer:
    """The service: `{"tool", "args"}` for the next call, else `{"output"}` or `{"error"}`."""
    return Answer(await asyncio.to_thread(_execute, payload))


@cache
def _interpreter() -> str | None:
    """Monty looks only beside the running Python, which layered environments defeat."""
    installed = metadata.files("pydantic-monty-runtime") or ()
    binaries = (file for file in installed if file.name in ("monty", "monty.exe"))
    return next((str(file.locate()) for file in binaries), None)


def _execute(payload: dict[str, Any]) -> dict[str, Any]:
    import pydantic_monty as monty

    printed = monty.CollectString(_MAX_PRINTED)
    seconds = payload["milliseconds"] / 1000
    try:
        with (
            monty.Monty(
                binary_path=_interpreter(),
                max_processes=1,
                execution_clock=_CLOCK,
                request_timeout=seconds + 30,
            ) as pool,
            pool.checkout(
                limits={
                    "max_feed_duration_secs": seconds,
                    "max_memory": payload["megabytes"] * 2**20,
                },
                # Each step must retrace the last, so the clock stands still and luck is seeded.
                os_policy={
                    "datetime": _EPOCH + timedelta(minutes=payload["minute"]),
                    "sleep": "zero",
                    "random_start": {"seed": payload["seed"]},
                },
            ) as session,
        ):
            step = session.feed_start(
                payload["source"], inputs=payload["arguments"], print_callback=printed
            )
            answers = iter(payload["answers"])
            while not isinstance(step, monty.MontyComplete):
                if isinstance(step, monty.FunctionSnapshot) and step.function_name == "use":
                    if (reply := _reply(answers)) is None:
                        return _tool_call(step.args, step.kwargs)
                    step = step.resume(reply)
                else:
                    step = step.resume_auto()
            if _is_larger(step.output, _MAX_PRINTED):
                return {"error": "its last value is too large to show"}
            value = "" if step.output is None else str(clean_json(step.output))
    except (monty.MontySyntaxError, monty.MontyRuntimeError) as error:
        frames = error.traceback()
        where = f" (line {frames[-1].line})" if frames else ""
        return {"error": one_line(error.display("type-msg"), 200) + where}
    except (monty.MontyError, ValueError, RuntimeError) as error:
        return {"error": one_line(str(error), 200)}
    return {"output": one_line((printed.output + value).strip(), _MAX_OUTPUT)}


def _reply(answers: Iterator[dict[str, Any]]) -> Any:
    answer = next(answers, None)
    if answer is None:
        return None
    if answer["ok"]:
        return {"return_value": answer["text"]}
    return {"exception": RuntimeError(answer["text"])}


def _tool_call(positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    if len(positional) != 1 or not isinstance(positional[0], str):
        return {"error": 'call a tool like this: use("say", text="hello")'}
    if _is_larger([positional, named], _MAX_CALL):
        return {"error": f"a tool call may have {_MAX_CALL} characters"}
    return {"tool": positional[0], "args": clean_json(named)}


def _is_larger(value: Any, limit: int) -> bool:
    """In items and characters. A list that holds another many times is small until written out."""
    waiting = [value]
    while waiting and limit >= 0:
        each = waiting.pop()
        each = getattr(each, "attributes", each)  # An instance of the program's own class.
        if isinstance(each, Collection):
            limit -= len(each)
            if not isinstance(each, str | bytes):
                waiting += islice(each.items() if isinstance(each, dict) else each, max(limit, 0))
    return limit < 0
