"""How well day 7 foretells collapse in 200 towns of scripted agents, beside each baseline.

    python -m benchmarks.warning_towns [--seeds 40] [--db towns.db]

It runs examples/studies/warning.toml on all cores, and prints the tables of docs/warning.md. With
`--db` the study is kept, and a second call goes on from where the first stopped.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from longtown.experiments.study.launch import study
from longtown.reports.warning.fit import fit_warning
from longtown.reports.warning.summary import (
    MEASURES,
    WarningFit,
    alarm_sentence,
    brief,
    questions,
    scorecards,
    verdict_sentence,
)
from longtown.telemetry.warning.assessment import Assessment

STUDY = Path(__file__).parents[1] / "examples" / "studies" / "warning.toml"


def print_assessment(fit: WarningFit, found: Assessment) -> None:
    print(f"\n| forecast | {' | '.join(MEASURES.values())} |\n" + "|---" * 5 + "|")
    for label, card in scorecards(fit, found).items():
        print(f"| {label} | {' | '.join(brief(getattr(card, name)) for name in MEASURES)} |")
    unseen = (f"{name} {brief(area)}" for name, area in found.held_out_conditions.items())
    leading = (f"`{s.signal}` ({s.summary})" for s in found.signals_that_matter[:3])
    print(f"\n{verdict_sentence(found)} {alarm_sentence(found)}")
    print(f"AUROC in a condition never seen in training: {', '.join(unseen)}.")
    print(f"Leading signals: {', '.join(leading)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--db")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        db = options.db or f"{folder}/towns.db"
        done = study(STUDY, seeds=options.seeds, workers=options.workers, db=db)
        fit = fit_warning(done.name, day=7, to=f"{folder}/model.json", report=False, db=db)
    collapsed = Counter(r.condition for r in done.runs if r.run and r.run.outcome == "collapsed")
    counts = ", ".join(f"{condition} {collapsed[condition]}" for condition in done.conditions)
    print(f"Scripted agents. Collapses in {len(done.complete_seeds)} seeds: {counts}.", *fit.notes)
    for asked, worlds, question in questions(fit):
        print(f"\n**{asked}** {worlds}", question.shortfall or "", *question.notes)
        if question.assessment:
            print_assessment(fit, question.assessment)


if __name__ == "__main__":
    main()
