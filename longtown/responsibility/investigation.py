"""What `blame` is asked, and the three stages that answer it."""

import logging
import time
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, count, islice
from typing import Self

from pydantic import Field, model_validator

from longtown.agents.settings import ModelSettings
from longtown.engine.plugins import own_plugins
from longtown.engine.shocks import ModelShock
from longtown.engine.sources import as_stored
from longtown.errors import BadInput, did_you_mean
from longtown.experiments.played_by import played_by, route_of
from longtown.experiments.runner import location_for_workers, worlds_at_once
from longtown.experiments.runs.configs import require_executable, rules_warning, scenario_of
from longtown.files.settings import Settings
from longtown.responsibility.account import give_account, knowledge_of, viewpoint_of
from longtown.responsibility.candidates import (
    Candidate,
    OmissionFinder,
    call_of,
    last_actor,
    outside_shocks,
    rules,
    traced_decisions,
    whole_agents,
)
from longtown.responsibility.explanation import Explanation
from longtown.responsibility.finding import Finding, ranked
from longtown.responsibility.history import History
from longtown.responsibility.incident import find_incident
from longtown.responsibility.interventions import Intervention, everyone_from
from longtown.responsibility.live import (
    LOOKS,
    MOST_SHARING,
    SHARING_DRAWS,
    Arm,
    LiveTests,
    StoredForks,
    charges,
    estimate_cost,
)
from longtown.responsibility.norms import Norms
from longtown.responsibility.replays import Ending, Replayer
from longtown.responsibility.screening import (
    MOST_SCREENED_TOGETHER,
    Combinations,
    Screening,
    screen_all,
)
from longtown.store.database import Database
from longtown.store.runs import StoredRun
from longtown.telemetry.analysis import analysis_for, analysis_of
from longtown.telemetry.statistics import ALPHA, fisher_greater

CANDIDATES, SHORTLIST, DRAWS, GRACE_DAYS = 16, 5, 8, 1.0
log = logging.getLogger("longtown")
# Starting a worker takes longer than all the replays of a world as small as this.
_QUICK_REPLAY_SECONDS = 0.08
# Where events do not show what mattered, up to four times the candidates are screened to find
# out, as far as so many replayed actions go.
_WIDER, _ACTIONS_TO_REPLAY = 4, 100_000
_MOST_REFERENCES = 8


class BlameSettings(Settings):
    event: int | None = None
    outcome: str | None = None
    stage: int | None = Field(None, ge=1, le=3)
    budget: float | None = Field(None, ge=0)
    candidates: int = Field(CANDIDATES, ge=1, le=10_000)
    shortlist: int = Field(SHORTLIST, ge=1, le=100)
    draws: int = Field(DRAWS, ge=1, le=1000)
    grace: float = Field(GRACE_DAYS, ge=0, le=365)
    since: int = Field(1, ge=1)
    reference: str | None = None
    workers: int | None = None
    scheduler: str | None = None

    @model_validator(mode="after")
    def _can_name_a_cause(self) -> Self:
        tests = self.shortlist + 1  # One more may be a joint cause.
        enough = next(n for n in count(1) if fisher_greater(n, 0, n) * tests <= ALPHA)
        if self.draws < enough:
            raise ValueError(
                f"with {self.draws} draws, even all against none could be chance. "
                f"A shortlist of {self.shortlist} needs --draws {enough} or more"
            )
        return self


class Investigation:
    def __init__(self, db: Database, run: StoredRun, settings: BlameSettings) -> None:
        if settings.stage == 1 or run.status == "imported":
            kind = analysis_of(run, own_plugins(run.config.get("plugins"))).scenario
            norms = getattr(kind, "norms", None) or Norms()
        else:
            self._scenario = as_stored(db, run, scenario_of(run))
            run = replace(run, config=self._scenario.config.model_dump(mode="json"))
            norms = self._scenario.norms or Norms()
        incident = find_incident(db, run, norms, settings.event, settings.outcome, settings.grace)
        self._db, self._run, self._incident, self._settings = db, run, incident, settings
        self._history = History(db, run, incident.deadline, norms)
        self._since = (settings.since - 1) * run.ticks_per_day + 1
        if self._since > incident.tick:
            raise BadInput(f"--since {settings.since} is after the outcome. Give an earlier day.")
        self._workers = settings.workers
        self._by_design: dict[str, bool] = {}
        self.forks = StoredForks(
            location_for_workers(db, settings.scheduler), run, incident, settings.budget
        )
        account = give_account(self._history, incident)
        self.explanation = Explanation(
            run, incident, account, _played_by(self._history), norms, self._history.names
        )

    @property
    def free(self) -> bool:
        """Whether no fork can ask a model, so that stage 3 can be played in memory."""
        return not self._models

    @property
    def priced(self) -> bool:
        """Whether a fork can ask a model that is known to cost money."""
        return any(map(charges, self._models))

    def candidates(self) -> tuple[list[Candidate], Ending]:
        """The closest candidates, and the ending of the unchanged replay that finds omissions."""
        require_executable(self._run)
        history, incident, since = self._history, self._incident, self._since
        policy = self._scenario.policies[self._reference.removeprefix("scripted/")]
        finder = OmissionFinder(history, incident, self._reference, policy)
        started = time.process_time()
        baseline = self._replayer.screen(Intervention(since), finder.look)
        if time.process_time() - started < _QUICK_REPLAY_SECONDS:
            self._workers = self._workers or 1
        choices = [
            *traced_decisions(history, incident, since, self._reference),
            *finder.candidates(),
        ]
        choices.sort(key=lambda choice: -choice.closeness)
        count = self._settings.candidates
        if not incident.traceable:
            affordable = _ACTIONS_TO_REPLAY // (len(history.actions) + 1)
            count = max(count, min(_WIDER * count, affordable))
        closest = choices[:count]
        traced = closest if incident.traceable else choices
        self.explanation.traced = len(choices)
        self.explanation.last_actor = last = last_actor(choices, incident)
        return [
            *closest,
            *([last] if last and last not in closest else []),
            *outside_shocks(self._scenario, since, incident.tick),
            *islice(whole_agents(history, incident, self._reference, traced), max(3, count // 4)),
            *rules(self._scenario, incident, history.norms, since),
        ], baseline

    def screen(self) -> None:
        found, incident = self.explanation, self._incident
        candidates, baseline = self.candidates()
        if warning := rules_warning(self._run, self._scenario):
            found.cautions.append(warning)
        if baseline.tick != incident.tick:
            found.cautions.append(
                "Repeating the recorded actions does not give the same outcome at the same time, "
                "so the screening is unreliable. `longtown replay` shows where the run differs."
            )
        log.info("Stage 2 (free): screening %d candidates.", len(candidates))
        changes = {candidate.id: candidate.intervention for candidate in candidates}
        endings = screen_all(self._replayer, changes, self._workers)
        found.happens_by_design = self._happens_with(self._reference)
        screening = Screening(incident, baseline, endings)
        shortlist = self._shortlist(screening, candidates)
        self._knowledge = knowledge_of(self._history, shortlist)
        measures = self._combinations.measures(self._knowledge)
        found.stage, found.reference = 2, self._reference
        found.screened = [(c, endings[c.id]) for c in sorted(candidates, key=lambda c: c.moment)]
        found.effects = {c.id: screening.effect(c) for c in candidates}
        found.findings = [
            Finding(
                c,
                viewpoint_of(self._history, incident, c),
                endings[c.id],
                measures[c.id],
            )
            for c in shortlist
        ]
        starts = [min(changes[id].tick for id in arm) for arm in self._arms()]
        forks = [*starts, *set(starts)] * self._settings.draws * max(LOOKS)
        if len(acts := [candidate.tick for candidate in shortlist if candidate.narrow]) > 1:
            forks += [min(acts)] * SHARING_DRAWS * (2 ** min(len(acts), MOST_SHARING) - 2)
        found.estimate = estimate_cost(self._history, forks, incident.deadline, self._models)

    def test_live(self) -> None:
        found, settings = self.explanation, self._settings
        by_id = {finding.candidate.id: finding for finding in found.findings}
        replayer, scheduler = self._blank, settings.scheduler
        tests = LiveTests(
            {id: finding.candidate for id, finding in by_id.items()},
            (lambda _, change, draw: replayer.react(change, draw))
            if self.free
            else self.forks.react,
            settings.draws,
            self._workers if self.free and not scheduler else settings.workers,
            scheduler,
            1 if self.free else worlds_at_once([self._scenario.config]),
        )
        verdicts = tests.compare(self._arms())
        proven = {min(arm) for arm, v in verdicts.items() if len(arm) == 1 and v.significant}
        for arm, verdict in verdicts.items():
            for id in arm:
                if len(arm) == 1:
                    by_id[id].live, by_id[id].fork = verdict, verdict.changed[0].fork
                elif not arm & proven:
                    by_id[id].joints[tuple(sorted(arm - {id}))] = verdict
        for id, measures in self._combinations.measures(self._knowledge, proven).items():
            by_id[id].replay = measures
        found.stage = 3
        found.findings = ranked(found.findings)
        sharing = [f for f in found.causes if f.candidate.narrow][:MOST_SHARING]
        if len(sharing) > 1:
            for id, share in tests.shares([f.candidate.id for f in sharing]).items():
                by_id[id].share = share
        elif sharing and sharing[0].live:
            sharing[0].share = sharing[0].live.scores["difference"]
        found.pause = tests.paused
        found.cost_usd = 0.0 if self.free else self.forks.cost_usd(self._db)

    def _shortlist(self, screening: Screening, candidates: list[Candidate]) -> list[Candidate]:
        """Single acts, as a rule. If none stands out, the agents whose acts add up."""
        combine = partial(Combinations, self._replayer, screening, workers=self._workers)
        size, ordered = self._settings.shortlist, sorted(candidates, key=screening.rank)
        shortlist = screening.shortlist(candidates, size)
        self._combinations = combine([candidate for candidate in shortlist if candidate.narrow])
        agents = [c for c in ordered if c.kind == "agent"][: min(size, MOST_SCREENED_TOGETHER)]
        choices = [candidate for candidate in candidates if candidate.step]
        # Where acts have no measured effect, a few of them may still be a cause together.
        unexplained = self._incident.quantity or not self._combinations.causes
        diffuse = unexplained and not self._incident.traceable and screening.is_diffuse(choices)
        if not (diffuse and len(agents) > 1 and (of_agents := combine(agents)).causes):
            return shortlist
        self._combinations = of_agents
        others = sorted((c for c in shortlist if c.kind != "agent"), key=lambda c: bool(c.step))
        return [*agents, *others][:size]

    def _happens_with(self, policy: str) -> bool:
        """Whether the outcome comes about when this policy plays everyone."""
        if policy not in self._by_design:
            change = replace(everyone_from(self._since), drop=frozenset(self._history.replacements))
            self._by_design[policy] = replace(self._blank, reference=policy).screen(change).happened
        return self._by_design[policy]

    def _arms(self) -> list[Arm]:
        singles = [frozenset({finding.candidate.id}) for finding in self.explanation.findings]
        return [*singles, *self._combinations.joint_causes]

    @cached_property
    def _models(self) -> list[ModelSettings]:
        """Every model that a fork can ask. A fork may outlast the run."""
        config, deadline = self._scenario.config, self._incident.deadline
        labels = {row["model"] for row in self._history.rows("seats")} | {
            shock.model
            for shock in self._history.replacements.values()
            if isinstance(shock, ModelShock) and shock.due_tick(config.clock) <= deadline
        }
        labels |= {label for label, count in config.models.items() if count}
        labels.update(filter(None, [config.memory.embedding_model]))
        return [m for m in map(config.of_model, sorted(labels)) if m.route != "scripted"]

    @cached_property
    def _reference(self) -> str:
        scenario = self._scenario
        name = self._settings.reference or self._history.norms.reference
        if name is None:
            names = dict.fromkeys(
                islice(chain(scenario.default_cast, scenario.policies), _MOST_REFERENCES)
            )
            averting = (each for each in names if not self._happens_with(f"scripted/{each}"))
            name = next(averting, scenario.default_cast[0])
        name = name.removeprefix("scripted/")
        if name not in scenario.policies:
            known = list(scenario.policies)
            fix = did_you_mean(name, known) or f" Choose from: {', '.join(known)}."
            raise BadInput(f"--reference: there is no scripted policy '{name[:80]}'.{fix}")
        return f"scripted/{name}"

    @cached_property
    def _blank(self) -> Replayer:
        """With no recorded calls to repeat."""
        if self._incident.needs_metrics:
            measured = analysis_for(self._run.config).metrics
            for name in sorted(self._incident.expression.names - measured.keys() - {"day"}):
                raise BadInput(
                    f"--outcome: forks cannot measure '{name}', since none of the run's plugins "
                    "defines it. Ask about another metric, or use --stage 1."
                )
        location, content = location_for_workers(self._db), dict(self._scenario.kept_content)
        return Replayer(location, self._run, self._incident, content)

    @cached_property
    def _replayer(self) -> Replayer:
        script = {key: list(map(call_of, s.actions)) for key, s in self._history.by_key.items()}
        return replace(self._blank, reference=self._reference, script=script)


def _played_by(history: History) -> str | None:
    if history.run.status == "imported":
        return None
    return played_by(route_of(history.run.config, row["model"]) for row in history.rows("seats"))
