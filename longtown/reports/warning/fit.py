"""`warn fit`: follow the early-warning protocol, save the model and write the report."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from longtown.errors import BadInput, require_extra
from longtown.experiments.study.handle import Study, opened_study
from longtown.files import StrPath
from longtown.files.settings import validate
from longtown.reports.toolkit.folder import ReportChoice, report_folder
from longtown.reports.toolkit.text import slug
from longtown.reports.warning.sources import Source, study_source, table_source
from longtown.reports.warning.summary import WarningFit
from longtown.store.database import Location
from longtown.telemetry.warning.cases import fixed_day_cases
from longtown.telemetry.warning.history import usual_horizon, with_outcome
from longtown.telemetry.warning.model import check_replaceable

MODEL_SUFFIX = ".warning.json"


def fit_warning(
    study: str | Study | None = None,
    *,
    table: StrPath | None = None,
    day: int = 7,
    horizon: int | None = None,
    within: int = 3,
    signals: Sequence[str] = (),
    outcome: str | None = None,
    classifier: str = "logistic",
    false_alarms: float = 0.1,
    permutations: int = 199,
    to: StrPath | None = None,
    report: ReportChoice = True,
    db: Location = None,
) -> WarningFit:
    """Test whether a study's first days foretell collapse, or do so for a per-day `table`.

    It asks two questions: from `day`, will a world have collapsed by `horizon`; and on any day,
    will it collapse `within` so many days? `outcome` is a rule over the metrics that replaces
    collapse. The warning is saved `to` a file, by default NAME.warning.json.
    """
    require_extra("lab", "scipy", "sklearn")
    from longtown.telemetry.warning.protocol import FitSettings, run_protocol

    options = {"day": day, "horizon": horizon, "within": within, "outcome": outcome}
    options |= {"classifier": classifier, "permutations": permutations}
    protocol = validate(FitSettings, {**options, "false_alarms": false_alarms}, "warn fit")
    source = _source(study, table, db, has_outcome=outcome is None)
    stem = slug(Path(source.name).stem if table else source.name)
    file, folder = (
        Path(to or f"{stem}{MODEL_SUFFIX}"),
        report_folder(report, f"{stem[:52]}-warning"),
    )
    check_replaceable(file)
    histories = source.histories if outcome is None else with_outcome(source.histories, outcome)
    if not any(history.outcome_known for history in histories):
        raise BadInput(
            f"No run of {source.name} can tell whether it collapsed. Say what to forecast with "
            "--outcome, such as --outcome 'invalid_share > 0.5', or give a scenario of your own "
            'the line collapse = "OUTCOME".'
        )
    worlds = fixed_day_cases(
        histories, [], protocol.day, protocol.horizon or usual_horizon(histories)
    ).worlds
    chosen = source.signals([signals] if isinstance(signals, str) else signals, worlds)
    findings = run_protocol(histories, chosen, source.baselines, protocol, source.name, source.kind)
    fit = WarningFit(source.name, findings, source.played_by, source.notes)
    if findings.model is None:
        return fit
    findings.model.save(file)
    fit = replace(fit, file=file)
    if folder is None:
        return fit
    from longtown.reports.warning.page import write_page

    return replace(fit, report=write_page(fit, folder))


def _source(
    study: str | Study | None, table: StrPath | None, db: Location, *, has_outcome: bool
) -> Source:
    if table is not None and study is None:
        return table_source(table, has_outcome=has_outcome)
    if study is None or table is not None:
        raise BadInput("Name a study, or pass --table FILE, but not both.")
    if (
        isinstance(study, str)
        and Path(study).suffix.lower() in (".csv", ".tsv", ".jsonl")
        and Path(study).is_file()
    ):
        raise BadInput(f"{study} is a file, not a study. Pass it as --table {study}.")
    with opened_study(study, db) as (database, name):
        return study_source(database, name)
