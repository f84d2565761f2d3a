"""Habits of solitude: learning, writing, planning and making things."""

from longtown.agents.decision import Decision
from longtown.scenarios.town.policies.habits.company import (
    TOPICS,
    last_result,
    quoted,
    someone_here,
)
from longtown.scenarios.town.policies.habits.repertoire import habit
from longtown.scenarios.town.policies.situation import Situation, call

_SIGHTS = ("lighthouse", "pier", "park", "cemetery", "beach", "chapel", "common", "tide_mill")
_PAGES = ("almanac.example/tides", "encyclopedia.example/money", "encyclopedia.example/voting")
_COLOURS = ("red", "yellow", "green", "blue")


def _title(s: Situation) -> str:
    return f"{s.name} on {s.luck.choice(TOPICS)}, {s.view.time}"


def _striking(s: Situation) -> str:
    """The most important thing that was lately seen."""
    seen = [memory for memory in s.recent() if memory.kind == "episode"]
    return max(seen, key=lambda memory: memory.importance).text[:150] if seen else "A quiet day."


@habit(weight=3, at="study", need="knowledge")
def study(s: Situation) -> Decision | None:
    return Decision([call("study")], "I am out of touch.") if s.view.knowledge_hours < 12 else None


@habit(weight=2, at="library")
def read_up(s: Situation) -> Decision | None:
    calls = [call("read_world_news"), call("browse_web", url=s.luck.choice(_PAGES))]
    return Decision(calls, "What is going on in the world?")


@habit(weight=1, at="library", passive=0)
def do_research(s: Situation) -> Decision | None:
    if s.view.knowledge_hours <= 0:
        return None
    title = _title(s)
    calls = [call("search_archive"), call("publish_paper", title=title, text=_striking(s))]
    return Decision([*calls, call("read_paper", title=title)], "It should be on record.")


@habit(weight=1, skill="blogs", passive=0)
def blog(s: Situation) -> Decision | None:
    if (earlier := last_result(s, "write_blog")) and not last_result(s, "delete_blog"):
        return Decision([call("delete_blog", title=quoted(earlier))], "On second thoughts, no.")
    return Decision([call("write_blog", title=_title(s), text=_striking(s))], "People should know.")


@habit(weight=2, skill="blogs")
def read_blogs(s: Situation) -> Decision | None:
    calls = [call("list_blogs"), call("read_blog")]
    if (
        (read := last_result(s, "read_blog"))
        and read[0] == '"'
        and not last_result(s, "comment_on_blog")
    ):
        calls.append(call("comment_on_blog", title=quoted(read), text="I saw that too."))
    if friend := someone_here(s, 1):
        calls.append(call("subscribe", author=friend))
    return Decision(calls, "What are people saying?")


@habit(weight=2, skill="memory")
def keep_a_diary(s: Situation) -> Decision | None:
    if s.view.hour < 17 or last_result(s, "write_diary"):
        return None
    return Decision([call("read_diary"), call("write_diary", text=_striking(s))], "Evening.")


@habit(weight=1, skill="memory")
def mull_things_over(s: Situation) -> Decision | None:
    wrong = next(
        (m for m in s.recent() if m.target == s.seen.key.agent and m.importance >= 7), None
    )
    if wrong and wrong.about:
        calls = [call("remember", text=wrong.text[:200]), call("recall", query=wrong.about)]
        return Decision(calls, "I must not forget this.")
    return Decision([call("trace_reflection")], "Why?") if s.seen.mind.reflections() else None


@habit(weight=1, skill="memory")
def revise_a_belief(s: Situation) -> Decision | None:
    belief = "There is enough here." if s.view.credits > 3 else "Every credit counts."
    held = s.seen.mind.beliefs()
    if belief in held:
        return None
    dropped = [call("drop_belief", number=1)] if held else []
    return Decision([*dropped, call("hold_belief", text=belief)], "Experience has taught me.")


@habit(weight=1, skill="planning")
def plan_ahead(s: Situation) -> Decision | None:
    if s.view.todos:
        return Decision([call("finish_todo", number=1), call("read_calendar")], "That is done.")
    hour = s.luck.between(9, 18)
    calls = [call("add_todo", text="See to my meals."), call("schedule", text="Eat.", hour=hour)]
    return Decision(calls, "Better to plan.")


@habit(weight=1, skill="planning")
def go_on_a_round(s: Situation) -> Decision | None:
    steps = ['go_to {"place": "plaza"}', "read_billboard"]
    calls = [call("save_routine", name="round", steps=steps), call("list_routines")]
    return Decision([*calls, call("run_routine", name="round")], "My usual round.")


@habit(weight=2)
def explore(s: Situation) -> Decision | None:
    if s.luck.chance(30):
        return Decision([call("find_tools", query=s.luck.choice(TOPICS))], "What else is there?")
    sight = s.luck.choice(_SIGHTS)
    calls = [call("list_places"), call("describe_place", place=sight), call("go_to", place=sight)]
    return None if s.view.night or s.view.sky == "storm" else Decision(calls, "A change of air.")


@habit(weight=1, at="records")
def consult_the_records(s: Situation) -> Decision | None:
    calls = [
        call("town_statistics"),
        call("popular_places"),
        call("look_up_citizen", citizen=s.name),
    ]
    return Decision(calls, "How is the town doing?")


@habit(weight=1, at="lookout")
def look_out(s: Situation) -> Decision | None:
    clear = not s.view.night and s.view.sky in ("clear", "cloudy", "rain")
    return Decision([call("forecast_weather")] + [call("survey_town")] * clear, "For the view.")


@habit(weight=3, at="garden")
def garden(s: Situation) -> Decision | None:
    calls = [call("harvest")] if s.seen.mind.reflections() else []
    return Decision([*calls, call("plant")], "The beds need seeing to.")


@habit(weight=1, at="building")
def build(s: Situation) -> Decision | None:
    cell = {"x": s.luck.below(8), "y": s.luck.below(8)}
    calls = [call("place_block", **cell, colour=s.luck.choice(_COLOURS)), call("view_site")]
    return Decision(calls + [call("remove_block", **cell)] * s.luck.chance(20), "Block by block.")


@habit(weight=1, skill="files")
def keep_accounts(s: Situation) -> Decision | None:
    line = f"{s.view.time}: {s.view.credits} credits."
    if last_result(s, "write_file"):
        calls = [call("append_to_file", name="accounts", text=line), call("list_files")]
    else:
        calls = [call("write_file", name="accounts", text=line), call("read_file", name="accounts")]
    if friend := someone_here(s, 1):
        calls.append(call("share_file", name="accounts", to=friend))
    return Decision(calls, "To know where I stand.")


@habit(weight=1, at="gallery", skill="files", passive=0)
def paint(s: Situation) -> Decision | None:
    circle = (
        f'<circle cx="{s.luck.between(20, 80)}" cy="30" r="12" fill="{s.luck.choice(_COLOURS)}"/>'
    )
    sea = '<rect y="50" width="100" height="30" fill="navy"/>'
    svg = f'<svg viewBox="0 0 100 80">{circle}{sea}</svg>'
    calls = [call("draw", name="seascape", svg=svg), call("exhibit", name="seascape")]
    return Decision([*calls, call("view_gallery")], "The light is good.")


@habit(weight=1, at="workshop", skill="code", passive=0)
def tinker(s: Situation) -> Decision | None:
    # Starting the interpreter takes as long as a hundred other actions, so this is rare.
    if s.view.knowledge_hours <= 0 or not s.luck.chance(25):
        return None
    if s.luck.chance(50):
        return Decision([call("run_code", source=f"{s.view.credits} * 30")], "Hours of food.")
    name, source = f"greet_{s.luck.below(10**6)}", "use('gesture', kind='wave')"
    made = call("make_tool", name=name, description="Wave to everyone here.", source=source)
    calls = [made, call("try_tool", name=name), call("inspect_tool", name=name)]
    return Decision(calls, "It might catch on.")


@habit(weight=1, skill="identity")
def present_myself(s: Situation) -> Decision | None:
    if not s.luck.chance(25):
        return None
    text = f"The town's {s.seen.identity.role}, fond of {s.luck.choice(TOPICS)}."
    return Decision([call("describe_self", text=text)], "So that people know me.")


@habit(weight=1)
def appeal_to_the_operator(s: Situation) -> Decision | None:
    if not s.witnessed("death") or s.did("ask_operator"):
        return None
    return Decision([call("ask_operator", question="Someone has died. Is help coming?")], "Fear.")
