"""The `ratings` commands: the measures of responsibility against human judgement."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from longtown import api
from longtown.cli.options import Budget, Json
from longtown.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from longtown.lab.blame.ratings.agreement import Comparison
    from longtown.telemetry.statistics import Estimate

commands = Typer(
    name="ratings",
    help="Set the measures of responsibility beside people's judgements.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
Sheet = Annotated[Path, Argument(metavar="FILE.csv", help="A new file.")]


@commands.command()
def vignettes(sheet: Sheet, json: Json = False) -> None:
    """Export the investment game's cases, with an empty column for ratings."""
    rows = api.export_vignettes(sheet)
    print_json({"file": sheet, "rows": rows}) if json else say(f"Wrote {rows} questions to {sheet}")


@commands.command()
def ask(
    model: Annotated[str, Argument(help="A litellm model.")],
    sheet: Sheet,
    api_base: Annotated[str | None, Option(metavar="URL", help="The server's address.")] = None,
    budget: Budget = None,
    json: Json = False,
) -> None:
    """Have a model rate the vignettes. Its rows are labelled as a model's."""
    rated = api.rate_vignettes(model, sheet, budget=budget, api_base=api_base)
    done = {"file": sheet, "ratings": rated}
    print_json(done) if json else say(f"Wrote {rated} model-labelled ratings to {sheet}")


@commands.command()
def compare(
    sheets: Annotated[list[Path] | None, Argument(metavar="[FILE.csv]...")] = None,
    json: Json = False,
) -> None:
    """Show each measure's agreement with these ratings, and with published human means."""
    comparison = api.compare_ratings(*(sheets or ()))
    if json:
        print_json(comparison.summary())
    else:
        _print_panels(comparison)
        _print_published(comparison)


def _print_panels(comparison: "Comparison") -> None:
    from longtown.lab.blame.ratings.agreement import LEANS
    from longtown.lab.blame.ratings.predictions import MEASURES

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
        say()


def _print_published(comparison: "Comparison") -> None:
    from longtown.lab.blame.ratings.predictions import MEASURES
    from longtown.lab.blame.ratings.published import CREDIT, HUMAN_MEANS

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
