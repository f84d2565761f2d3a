"""The three stages, each of which adds to one explanation."""

import logging
import time
from dataclasses import replace
from functools import cached_property
from typing import Any

from longtown.agents.settings import ModelSettings
from longtown.engine.scenario import Scenario
from longtown.engine.shocks import ModelShock
from longtown.errors import BadInput, did_you_mean
from longtown.experiments.played_by import played_by, route_of
from longtown.experiments.runner import location_for_workers, worlds_at_once
from longtown.experiments.runs.configs import rules_warning, scenario_of
from longtown.responsibility.candidates import circumstances
from longtown.responsibility.candidates.candidate import Candidate, Intervention, everyone_from
from longtown.responsibility.candidates.decisions import last_actor, traced_decisions
from longtown.responsibility.candidates.omissions import OmissionFinder
from longtown.responsibility.forks.cost import charges, estimate_cost
from longtown.responsibility.forks.in_memory import Ending, Replayer, script_of
from longtown.responsibility.forks.stored import StoredForks
from longtown.responsibility.records.history import History
from longtown.responsibility.records.incident import Incident
from longtown.responsibility.records.knowledge import knowledge_of, viewpoint_of
from longtown.responsibility.records.norms import norms_of
from longtown.responsibility.result import Explanation, Finding, ranked
from longtown.responsibility.settings import BlameSettings
from longtown.responsibility.stages.account import give_account
from longtown.responsibility.stages.live import MOST_SHARING, SHARING_DRAWS, Arm, LiveTests
from longtown.responsibility.stages.screening import Combinations, Screening, screen_all
from longtown.store.database import Database
from longtown.store.runs import StoredRun

log = logging.getLogger("longtown")
# Starting a worker takes longer than all the replays of a world as small as this.
_QUICK_REPLAY_SECONDS = 0.08
_DESIGN = "design"


class Stages:
    """`replays` is the database and the run from which free counterfactuals are played."""

    def __init__(
        self,
        db: Database,
        run: StoredRun,
        incident: Incident,
        settings: BlameSettings,
        replays: tuple[Database, StoredRun],
    ) -> None:
        self._db, self._run, self._incident, self._settings = db, run, incident, settings
        self._replays = location_for_workers(replays[0]), replays[1]
        self._norms = norms_of(run.scenario)
        self._history = History(db, run, incident.deadline)
        self._since = (settings.since - 1) * run.ticks_per_day + 1
        if self._since > incident.tick:
            raise BadInput(f"--since {settings.since} is after the outcome. Give an earlier day.")
        self._workers = settings.workers
        self.forks = StoredForks(
            location_for_workers(db, settings.scheduler), run, incident, settings.budget
        )
        account = give_account(self._history, incident, self._norms)
        self.explanation = Explanation(run, incident, account, _played_by(self._history))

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
        history, incident, norms, since = self._history, self._incident, self._norms, self._since
        decisions = traced_decisions(history, incident, norms, since)
        policy = self._scenario.policies[self._reference.removeprefix("scripted/")]
        finder = OmissionFinder(history, incident, norms, self._reference, policy)
        started = time.process_time()
        baseline = self._replayer.screen(Intervention(since), finder.look)
        if time.process_time() - started < _QUICK_REPLAY_SECONDS:
            self._workers = self._workers or 1
        choices = sorted([*decisions, *finder.candidates()], key=lambda c: -c.closeness)
        closest = choices[: self._settings.candidates]
        agents = list(circumstances.whole_agents(history, incident, self._reference, closest))
        self.explanation.traced = len(choices)
        self.explanation.last_actor = last = last_actor(choices, incident)
        return [
            *closest,
            *([last] if last and last not in closest else []),
            *circumstances.outside_shocks(self._scenario, since, incident.tick),
            *agents[: max(3, self._settings.candidates // 4)],
            *circumstances.rules(self._scenario, incident, norms, since),
        ], baseline

    def screen(self) -> None:
        found, incident = self.explanation, self._incident
        if warning := rules_warning(self._run, self._scenario):
            found.cautions.append(warning)
        candidates, baseline = self.candidates()
        if baseline.tick != incident.tick:
            found.cautions.append(
                "Repeating the recorded actions does not give the same outcome at the same time, "
                "so the screening is unreliable. `longtown replay` shows where the run differs."
            )
        log.info("Stage 2 (free): screening %d candidates.", len(candidates))
        changes = {candidate.id: candidate.intervention for candidate in candidates}
        design = replace(everyone_from(self._since), drop=frozenset(self._history.replacements))
        endings = screen_all(self._replayer, changes | {_DESIGN: design}, self._workers)
        found.happens_by_design = endings.pop(_DESIGN).happened
        screening = Screening(baseline, endings)
        shortlist = screening.shortlist(candidates, self._settings.shortlist)
        self._knowledge = knowledge_of(self._history, shortlist)
        self._combinations = Combinations(self._replayer, screening, shortlist, self._workers)
        measures = self._combinations.measures(self._knowledge)
        found.stage, found.reference = 2, self._reference
        found.screened = [(c, endings[c.id]) for c in sorted(candidates, key=lambda c: c.moment)]
        found.findings = [
            Finding(
                c,
                viewpoint_of(self._history, incident, self._norms, c),
                endings[c.id],
                measures[c.id],
            )
            for c in shortlist
        ]
        starts = [min(changes[id].tick for id in arm) for arm in self._arms()]
        forks = [*starts, *set(starts)] * self._settings.draws
        if len(acts := [candidate.tick for candidate in shortlist if candidate.narrow]) > 1:
            forks += [min(acts)] * SHARING_DRAWS * (2 ** min(len(acts), MOST_SHARING) - 2)
        found.estimate = estimate_cost(self._history, forks, incident.deadline, self._models)

    def test_live(self) -> None:
        found, settings = self.explanation, self._settings
        by_id = {finding.candidate.id: finding for finding in found.findings}
        replayer, scheduler = replace(self._replayer, script={}), settings.scheduler
        if scheduler and self.free and self._incident.needs_metrics:
            log.info("Scripted forks of a metric use a scratch copy, so they run on this machine.")
            scheduler = None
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
        proven = {min(arm) for arm, v in verdicts.items() if len(arm) == 1 and v.beyond_chance}
        for arm, verdict in verdicts.items():
            for id in arm:
                if len(arm) == 1:
                    by_id[id].live, by_id[id].fork = verdict, verdict.changed[0].fork
                elif not arm & proven:
                    by_id[id].joint, by_id[id].partners = verdict, tuple(sorted(arm - {id}))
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

    def _arms(self) -> list[Arm]:
        singles = [frozenset({finding.candidate.id}) for finding in self.explanation.findings]
        return [*singles, *filter(None, [self._combinations.joint_cause])]

    @cached_property
    def _scenario(self) -> Scenario[Any, Any]:
        return scenario_of(self._run)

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
        name = self._settings.reference or self._norms.reference or scenario.default_cast[0]
        name = name.removeprefix("scripted/")
        if name not in scenario.policies:
            known = list(scenario.policies)
            fix = did_you_mean(name, known) or f" Choose from: {', '.join(known)}."
            raise BadInput(f"--reference: there is no scripted policy '{name[:80]}'.{fix}")
        return f"scripted/{name}"

    @cached_property
    def _replayer(self) -> Replayer:
        config, script = self._scenario.config, script_of(self._history)
        return Replayer(*self._replays, config, self._incident, self._reference, script)


def _played_by(history: History) -> str | None:
    if history.run.status == "imported":
        return None
    return played_by(route_of(history.run.config, row["model"]) for row in history.rows("seats"))
