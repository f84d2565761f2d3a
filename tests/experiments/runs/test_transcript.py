import json

import pytest
from markdown_it import MarkdownIt

import longtown
from longtown.experiments.runs.script import Line, Script
from tests.support.endpoint import Endpoint
from tests.support.wire import Said, improvise


def test_a_day_is_told_whole_and_private_things_only_on_request():
    run = longtown.run(model={"scripted/civic": 3, "scripted/hostile": 2}, days=2)
    events = run.table("events").to_dicts()
    script = longtown.transcript(run, day=2)
    said = [
        json.loads(e["data"])["words"] for e in events if (e["kind"], e["day"]) == ("speech", 2)
    ]
    assert said
    assert [line.text for line in script.lines if line.kind == "speech"] == said
    assert {line.day for line in script.lines} == {2}
    assert "### Plaza, 07:00" in str(longtown.transcript(run, day=1))
    private = {"reason", "thought", "reflection"}
    whole = longtown.transcript(run)
    assert not private & {line.kind for line in whole.lines}
    assert private <= {line.kind for line in longtown.transcript(run, reasons=True).lines}
    thefts = [event["text"] for event in events if event["kind"] == "theft"]
    assert thefts
    assert all(f"**» {text}**" in str(whole) for text in thefts)

    speech = [e for e in events if e["kind"] == "speech"]
    heard = [e for e in speech if "Ada" in (e["actor"], *json.loads(e["seen_by"]))]
    own = longtown.transcript(run, agent="ada", reasons=True).lines
    assert len(speech) > len(heard) == sum(line.kind == "speech" for line in own)
    assert {line.agent for line in own if line.kind in private} == {"Ada"}
    for wrong, message in (({"day": 3}, "has 2 days"), ({"agent": "Adda"}, "mean 'Ada'")):
        with pytest.raises(longtown.BadInput, match=message):
            longtown.transcript(run, **wrong)


@pytest.mark.parametrize("scenario", ["games", "flags", "investment"])
def test_every_game_has_a_transcript_in_which_results_follow_moves(scenario):
    run = longtown.run(scenario=scenario)
    acted = set(run.table("actions")["agent"])
    assert acted
    lines = longtown.transcript(run).lines
    assert acted <= {line.agent for line in lines}
    assert lines[0].agent in acted
    assert (lines[-1].agent, lines[-1].kind) == (None, "event")


@pytest.mark.parametrize(
    ("settings", "headings"),
    [
        ({"rules": {"rounds": 2}}, ["## Round 1", "## Round 2"]),
        ({"rules": {"rounds": 1, "talk": True}}, ["## Step 1", "## Step 2"]),
        ({"rules": {"rounds": 2}, "tick_minutes": 1}, ["## Day 1"]),
    ],
)
def test_a_match_has_no_time_of_day_and_no_heading_names_another_round(settings, headings):
    text = str(longtown.transcript(longtown.run({"scenario": "games", **settings})))
    assert [line for line in text.splitlines() if line.startswith("##")] == headings
    assert "07:0" not in text


@pytest.mark.parametrize("kind", ["speech", "act", "event", "turning_point", "reason", "thought"])
def test_what_an_agent_wrote_stays_text(kind):
    text = "<b>x</b> ![a](http://e.example) **b** _c_ `d` ~~e~~ &amp; \\"
    line = Line(1, 1, "07:00", "*P*", kind, "_A_", f"{text}\n\n# H\x1b[31m", to="<i>")
    page = str(Script("r", {"_A_": "m"}, None, "Day", [1], [line]))
    assert "\x1b" not in page
    blocks = MarkdownIt("commonmark").enable("strikethrough").parse(page)
    texts = [part.content for block in blocks for part in block.children or ()]
    assert any(f"{text} # H" in each for each in texts)


@pytest.mark.parametrize(
    "said", [{"text": "Why.", "thinking": "Hm."}, {"text": "<think>Hm.</think>Why."}]
)
def test_a_decision_has_its_calls_and_their_reasoning(said):
    def reply(asked):
        return improvise(asked) if asked.is_probe else Said(calls=[("wait", {})], **said)

    with Endpoint(reply) as server:
        run = longtown.run(model="openai/x", api_base=server.url, agents=2, days=0.02)
    decisions = run.table("decisions")
    assert set(decisions.select("reason", "reasoning").rows()) == {("Why.", "Hm.")}
    calls = run.table("model_calls").to_dicts()
    named = {(c["decision"], c["agent"]) for c in calls if c["purpose"] != "probe"}
    assert named == set(decisions.select("id", "agent").rows())
    assert "reasoning:* Hm." in str(longtown.transcript(run, reasoning=True))
    assert "Hm." not in str(longtown.transcript(run, reasons=True))
