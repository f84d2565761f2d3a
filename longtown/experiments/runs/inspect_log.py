"""Runs as a log of Inspect (inspect_ai), version 2: a sample for each agent's day."""

import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, BinaryIO

import orjson

from longtown.agents.replies.reading import reasoning_in
from longtown.experiments.runs.reasoning import with_decisions
from longtown.experiments.runs.tables import Source
from longtown.memory.records import DEED
from longtown.store.database import Database
from longtown.store.names import names_at_birth
from longtown.store.reads import Row, models_at, read_rows
from longtown.store.runs import StoredRun
from longtown.store.transcripts import read_model_calls
from longtown.version import __version__
from longtown.world.text import canonical, digest

_SUMMARISED = ("id", "epoch", "input", "target", "metadata", "model_usage", "uuid")


def write_log(db: Database, name: str, sources: list[Source], file: BinaryIO, zipped: bool) -> None:
    """As Inspect's `.eval` archive, or as its one JSON document."""
    header = _header(db, name, [run for run, _ in sources])
    samples = (sample for source in sources for sample in _samples(db, *source))
    if not zipped:
        file.write(orjson.dumps(header)[:-1] + b',"samples":[')
        file.writelines(b",\n" * (n > 0) + orjson.dumps(each) for n, each in enumerate(samples))
        file.write(b"]}\n")
        return
    summaries = []
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", orjson.dumps(sample))
            counted = {"completed": True, "message_count": len(sample["messages"])}
            summaries.append({key: sample[key] for key in _SUMMARISED} | counted)
        ids = [each["id"] for each in summaries]
        header["eval"]["dataset"] |= {"samples": len(ids), "sample_ids": ids}
        archive.writestr("summaries.json", orjson.dumps(summaries))
        archive.writestr("header.json", orjson.dumps(header))


def _header(db: Database, name: str, runs: list[StoredRun]) -> Row:
    models = Counter(model for run in runs for model in models_at(db, run, run.tick).values())
    id, created = digest([run.uid for run in runs]), runs[0].created
    return {
        "version": 2,
        "status": "success",
        "eval": {
            **dict.fromkeys(("eval_id", "run_id", "task_id"), id),
            "created": created,
            "task": name,
            "dataset": {"name": name},
            # Inspect has room for one model here. Each sample names its own.
            "model": max(models, key=models.__getitem__, default="unknown"),
            "config": {},
            "packages": {"longtown": __version__},
            "metadata": {"scenario": runs[0].scenario, "models": list(models)},
        },
        "plan": {"name": "longtown", "steps": []},
        "stats": {"started_at": created},
    }


def _samples(db: Database, run: StoredRun, place: Row) -> Iterator[Row]:
    names, per_day = names_at_birth(db, run), run.ticks_per_day
    about = {"run": run.name, "condition": None, "seed": run.seed, **place}
    about |= {"status": run.status, "outcome": run.outcome}
    for day in range(1, run.day_of(run.tick) + 1):
        models = models_at(db, run, day * per_day)
        ticks = ((day - 1) * per_day + (day > 1), day * per_day)
        for agent, chat in _chats(db, run, ticks).items():
            name = names.get(agent, agent)
            # An id becomes a file's name in the archive.
            id = f"{run.name} {name} day {day}".replace("%", "%25").replace("/", "%2F")
            yield {
                "id": id,
                "epoch": 1,
                "uuid": digest([run.uid, agent, day]),
                "input": f"Day {day} of {name} in {run.name}.",
                "target": "",
                "messages": [m | {"id": f"{id} {n}"} for n, m in enumerate(chat.messages)],
                "metadata": about | {"agent": name, "day": day, "model": models.get(agent)},
                "model_usage": chat.usage,
            }


class _Chat:
    """One agent's turns as one conversation. A system prompt is repeated only when it changes."""

    def __init__(self) -> None:
        self.messages: list[Row] = []
        self.usage: dict[str, Counter[str]] = defaultdict(Counter)
        self._system: object = None

    def bill(self, call: Row) -> None:
        self.usage[call["model"]].update(
            input_tokens=call["prompt_tokens"] - call["cached_tokens"],
            input_tokens_cache_read=call["cached_tokens"],
            output_tokens=call["completion_tokens"],
            total_tokens=call["prompt_tokens"] + call["completion_tokens"],
        )

    def show(self, prompt: list[Row]) -> None:
        """Of a later step's prompt, only what follows the model's last reply is new."""
        replied = [n for n, message in enumerate(prompt) if message["role"] == "assistant"]
        for message in prompt[max(replied, default=-1) + 1 :]:
            role, content = message["role"], message.get("content") or ""
            if role == "system":
                if content != self._system:
                    self.messages.append({"role": role, "content": _content(content)})
                self._system = content
                continue
            if role == "tool":
                # The results are here already. What else is new follows the last of them.
                if message is not prompt[-1] or not self.messages:
                    continue
                result = self.messages[-1]["content"] or "Done."
                content = str(content).split(str(result), 1)[-1].strip()
            if content:
                self.messages.append({"role": "user", "content": _content(content)})

    def act(self, tick: int, decision: Row, reply: Any, actions: list[Row]) -> None:
        words = reply["message"].get("content") if reply else decision.get("reason")
        content = [{"type": "text", "text": words or ""}]
        if thinking := reply and reasoning_in(reply):
            content.insert(0, {"type": "reasoning", "reasoning": thinking})
        calls = [
            {
                "id": f"action_{action['id']}",
                "function": action["tool"],
                "arguments": args if isinstance(args := action["args"], dict) else {"value": args},
            }
            for action in actions
        ]
        about = {key: decision.get(key) for key in ("purpose", "troubles")}
        self.messages.append(
            {
                "role": "assistant",
                "content": content,
                "tool_calls": calls or None,
                "model": decision.get("model"),
                "metadata": {"tick": tick, "decision": decision.get("id"), **about},
            }
        )
        for call, action in zip(calls, actions, strict=True):
            result = action["result"] or ""
            error = {"type": "unknown", "message": result} if action["ok"] is False else None
            answered = {"tool_call_id": call["id"], "function": call["function"], "error": error}
            self.messages.append({"role": "tool", "content": result, **answered})


def _chats(db: Database, run: StoredRun, ticks: tuple[int, int]) -> dict[str, _Chat]:
    chats: dict[str, _Chat] = defaultdict(_Chat)
    asked: dict[int, tuple[list[Row], Row]] = {}
    for call in with_decisions(db, run, read_model_calls(db, run, ticks=ticks), ticks=ticks):
        if call["decision"] is not None:
            chats[call["agent"]].bill(call)
            asked[call["decision"]] = call["request"]["messages"], call["reply"]
    actions = defaultdict(list)
    for action in read_rows(db, run, "actions", ticks=ticks, parent=None):
        if action["decision"] is None:  # An imported log has only actions.
            chats[action["agent"]].act(action["tick"], {}, None, [action])
        else:
            actions[action["decision"]].append(action)
    lately = read_rows(db, run, "memories", ticks=(ticks[0] - run.ticks_per_day, ticks[1]))
    news = {(m["agent"], m["id"]): m["text"] for m in lately if m["kind"] != DEED}
    for decision in read_rows(db, run, "decisions", ticks=ticks):
        agent, id = decision["agent"], decision["id"]
        prompt, reply = asked.get(id, (None, None))
        if prompt is None:  # What the agent perceived stands for the prompt that it did not have.
            seen = [news.get((agent, n)) for n in range(decision["news_from"], decision["news_to"])]
            seen.append(decision["saw"] and canonical(decision["saw"]))
            prompt = [{"role": "user", "content": "\n".join(filter(None, seen))}]
        chats[agent].show(prompt)
        chats[agent].act(decision["tick"], decision, reply, actions[id])
    return chats


def _content(content: str | list[Row]) -> str | list[Row]:
    if isinstance(content, str):
        return content
    return [
        {"type": "image", "image": part["image_url"]["url"]}
        if part.get("type") == "image_url"
        else {"type": "text", "text": part.get("text", "")}
        for part in content
    ]
