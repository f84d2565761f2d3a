"""The `ratings` commands: the measures of responsibility against human judgement."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Typer

from longtown import api
from longtown.cli.options import (
    ApiBase,
    Budget,
    Concurrency,
    Db,
    Json,
    Set,
    argument,
    option,
)
from longtown.cli.output import print_json, print_table, say
from longtown.errors import BadInput

if TYPE_CHECKING:
    from longtown.scenarios.investment.ratings.agreement import Comparison
    from longtown.telemetry.statistics import Estimate

commands = Typer(
    name="ratings",
    help="Set the measures of responsibility beside people's judgements.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
Output = Annotated[Path, option("FILE", "The CSV file to write.", "--output", "-o")]


@commands.command()
def vignettes(output: Output, json: Json = False) -> None:
    """Write the investment game's cases as a sheet for raters."""
    sheet = api.export_vignettes(output)
    print_json(sheet.summary()) if json else say(f"Wrote {sheet.rows} questions to {output}")


@commands.command()
def ask(
    model: Annotated[str, option("NAME", "A litellm model.")],
    output: Output,
    api_base: ApiBase = None,
    concurrency: Concurrency = None,
    budget: Budget = None,
    set_: Set = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Have a model fill in that sheet, or go on with one that it began."""
    from longtown.cli.setting_flags import read_settings
    from longtown.files.numbers import dollars

    flags = {"api_base": api_base, "concurrency": concurrency, "budget": budget}
    settings = read_settings(set_, flags)
    if "to" in settings:
        raise BadInput("--set: 'to' is not a setting. Name the file with --output.")
    if "db" in settings:
        raise BadInput("--set: 'db' is not a setting. Name the database with --db.")
    sheet = api.rate_vignettes(model, output, db=db, **settings)
    if json:
        print_json(sheet.summary())
    else:
        say(f"{output} has {sheet.ratings} model-labelled ratings from {sheet.rows} replies.")
        say(f"Cost: {dollars(sheet.cost_usd)}")


@commands.command()
def compare(
    sheets: Annotated[list[Path] | None, argument("FILE", "Sheets with ratings.")] = None,
    json: Json = False,
) -> None:
    """Compare each measure with raters and published means."""
    comparison = api.compare_ratings(*(sheets or ()))
    if json:
        print_json(comparison.summary())
    else:
        _print_panels(comparison)
        _print_published(comparison)


def _print_panels(comparison: "Comparison") -> None:
    from longtown.scenarios.investment.ratings.agreement import LEANS, MEASURES
    from longtown.telemetry.statistics import WITHHELD

    for panel in comparison.panels:
        say(f"{panel.panel}: {panel.ratings:,} ratings from {panel.raters} rater(s)", "bold")
        print_table(
            ("measure", "Pearson r with the items' means", "Spearman"),
            [
                (n, f"{panel.pearson[m]:.2f}", f"{panel.spearman[m]:.2f}")
                for m, n in MEASURES.items()
            ],
        )
        say()
        print_table(
            ("lean, at equal responsibility", "rating points"),
            [(label, f"{panel.leans[lean]:+.1f}") for lean, label in LEANS.items()],
        )
        if any(lean.low is None for lean in panel.leans.values()):
            say(WITHHELD)
        say()


def _print_published(comparison: "Comparison") -> None:
    from longtown.scenarios.investment.ratings.agreement import CREDIT, HUMAN_MEANS, MEASURES

    def shown(r: "Estimate") -> str:
        return "flat" if r.value is None else f"{r.value:.3f}"

    say("Published judgements of credit for a success, by possible replacements", "bold")
    print_table(
        ("", "0", "1", "2", "3", *(f"r ({name})" for name in HUMAN_MEANS)),
        [(f"Human means: {name}", *means, "", "") for name, means in HUMAN_MEANS.items()]
        + [
            (
                MEASURES[fit.measure],
                *(f"{v:.3g}" for v in fit.values),
                *map(shown, fit.correlations.values()),
            )
            for fit in comparison.published
        ],
    )
    say(f"\nEach r rests on 4 means, so any falling curve fits well.\n{CREDIT}")
