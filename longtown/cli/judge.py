"""The `judge` command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from longtown import api
from longtown.cli.options import (
    ApiBase,
    Budget,
    Concurrency,
    Db,
    DryRun,
    Json,
    Set,
    ViewerUrl,
    argument,
    option,
)
from longtown.cli.output import print_json, print_table, say
from longtown.errors import BadInput

if TYPE_CHECKING:
    from longtown.experiments.judges.summary import Judgement
    from longtown.telemetry.judges.agreement import Agreement

commands = Typer()
_SHOWN = 10


@commands.command()
def judge(
    target: Annotated[str, argument("RUN_OR_STUDY", "Its name.")],
    question: Annotated[
        str | None, option("TEXT", "Asked of each utterance, for a yes or a no.")
    ] = None,
    judge: Annotated[
        str | None, option("JUDGE", "claims, a TOML file, or a plugin's judge.", "--judge")
    ] = None,
    model: Annotated[
        str | None, option("NAME", "A litellm model, mock or outside. Without it: stored labels.")
    ] = None,
    name: Annotated[
        str | None, option("NAME", "Keep the labels under this name.", "--name")
    ] = None,
    against: Annotated[
        Path | None, option("FILE", "Known labels, or another judge's name.")
    ] = None,
    limit: Annotated[int | None, option("N", "Judge only the first N items of each run.")] = None,
    retry: Annotated[bool, Option("--retry", help="Ask again where a label is missing.")] = False,
    answers: Annotated[
        Path | None, option("FILE", "An outside judge's answers; - reads them in.")
    ] = None,
    batch: Annotated[int, option("N", "The items shown at once to outside.")] = 50,
    plugins: Annotated[
        list[str] | None, option("FILE", "Defines the judge or the scenario.", "--plugin")
    ] = None,
    tool_mode: Annotated[
        str | None, option("MODE", "json makes the server keep to the format.")
    ] = None,
    api_base: ApiBase = None,
    concurrency: Concurrency = None,
    budget: Budget = None,
    dry_run: DryRun = False,
    set_: Set = None,
    viewer: ViewerUrl = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Have a model label what agents say, or check their claims and promises."""
    from longtown.cli.setting_flags import read_settings
    from longtown.files.text import read_text

    flags = {"api_base": api_base, "concurrency": concurrency, "tool_mode": tool_mode}
    settings = read_settings(set_, flags | {"budget": budget})
    given: dict[str, Any] = {
        **{"target": target, "judge": judge, "question": question, "model": model, "name": name},
        **{"against": against, "limit": limit, "retry": retry, "batch": batch, "db": db},
        **{"plugins": plugins or (), "dry_run": dry_run},
        "answers": answers and (sys.stdin.read() if str(answers) == "-" else read_text(answers)),
    }
    for key in sorted(given.keys() & settings.keys()):
        raise BadInput(f"--set: '{key}' is not a setting. --help lists the flags.")
    found = api.judge(**given, **settings)
    if json:
        print_json(found.summary())
    elif found.prompts:
        say(found.prompts)
        say(f"Repeat this command for the run {found.next_run}, with --answers - and your lines.")
    elif found.estimate:
        _print_estimate(found)
    else:
        _print_judgement(found, viewer, was_asked=model is not None)


def _print_estimate(found: "Judgement") -> None:
    from longtown.files.numbers import dollars

    assert found.estimate
    quote = found.estimate
    say(f"{quote.calls:,} calls are still to make, with {quote.prompt_tokens:,} prompt tokens.")
    if quote.cost_usd is None:
        say(f"The price of {found.model} is unknown.")
    else:
        say(f"About {dollars(quote.cost_usd)}; {dollars(quote.most_usd)} if all replies are long.")


def _print_judgement(found: "Judgement", viewer: str | None, *, was_asked: bool) -> None:
    from longtown.files.numbers import dollars
    from longtown.reports.toolkit.text import VIEWER, record_link
    from longtown.world.text import one_line

    say(f"{found.judge} (version {found.version}), model-labelled by {found.model}", "bold")
    say(
        f"{found.unit.capitalize()}s: {found.labelled:,} labelled, {found.missing:,} missing, "
        f"{found.pending:,} not yet asked."
    )
    if any(model.partition("/")[0] == "mock" for model in found.model.split(", ")):
        say(
            "The model mock only shows the steps: it extracts no claims, and answers a question "
            "by its mock_words alone. Use a real model to learn what was said."
        )
    for problem, count in list(found.problems.items())[:3]:
        say(f"  Missing {count:,} times: {one_line(problem, 200)}. --retry asks again.")
    print_table(("label", "count"), found.counts.items(), "  ")
    for row in found.findings[:_SHOWN]:
        data, base = row["data"], viewer or VIEWER
        words = data["words"] and f': "{one_line(data["words"], 300)}"'
        say(f"\n{row['finding']}: {one_line(row['agent'], 80)}, {row['when']}{words}")
        say(f"  {record_link(row, base)}")
        if data.get("claim"):
            say(f'  The claim: "{one_line(data["claim"]["quote"], 300)}"')
        if row["reason"]:
            say(f"  {one_line(row['reason'], 300)}")
        if data.get("evidence"):
            say(f"  {record_link(row, base, data['evidence'])}")
    if len(found.findings) > _SHOWN:
        say(f"\n{len(found.findings) - _SHOWN:,} more are in `longtown export --table labels`.")
    say(f"\nDaily metrics: {', '.join(found.metrics)}")
    if was_asked:
        say(f"Cost: {dollars(found.cost_usd)}")
    if found.against:
        _print_agreement(found.against)


def _print_agreement(found: "Agreement") -> None:
    say(
        f"\nAgainst {found.compared:,} known labels, {found.positives:,} of them "
        f"'{found.positive}'. {found.unlabelled:,} more have no label from the judge.",
        "bold",
    )
    rows = {
        **{"agreement": found.agreement, "kappa": found.kappa, "precision": found.precision},
        **{"recall": found.recall, "AUROC": found.auroc, "AUROC of length": found.length_auroc},
    }
    heading = f"95% interval, over {found.resampled}"
    print_table(("measure", heading), [(name, f"{each:.2f}") for name, each in rows.items()], "  ")
