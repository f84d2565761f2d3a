"""Playing every pair from both seats, and gathering each game's matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from longtown.experiments.crossplay import measures
from longtown.experiments.crossplay.measures import (
    Cell,
    ConventionGap,
    Exploitability,
    Matrix,
    Ranking,
    Repeats,
    make_cell,
    per_repeat,
)
from longtown.experiments.crossplay.spec import Found, Game, Player, Score, TournamentSpec
from longtown.experiments.estimate import Planned
from longtown.experiments.short_runs import Launcher, ShortRuns, ShortRunsResult, derived_seed
from longtown.telemetry.statistics import Estimate, mean_interval


@dataclass(frozen=True)
class GameResult:
    game: str
    disagreement: float
    cells: list[Cell]
    welfare_by_pairing: dict[str, Estimate]
    convention_gaps: list[ConventionGap]
    exploitability: dict[str, Exploitability]
    rankings: list[Ranking]
    notable: dict[str, list[tuple[str, str]]]


@dataclass(frozen=True)
class Crossplay(ShortRunsResult):
    """A `GameResult` for each game. Runs, calls and cost include those of earlier commands."""

    name: str
    games: list[GameResult] = field(repr=False)


@dataclass(frozen=True)
class _Meeting:
    game: Game
    player: Player
    partner: Player
    seed: int
    slips: bool


def casts(spec: TournamentSpec) -> list[dict[str, Any]]:
    """A match for each model in each game, to check them with."""
    return [g.config(p.model, p.model, 0) for g in spec.make_games() for p in spec.partners(g)]


def play(spec: TournamentSpec, launcher: Launcher) -> Crossplay:
    games = [_play_game(spec, launcher, game) for game in spec.make_games()]
    return Crossplay(spec.name, games, **launcher.totals())


def plan(spec: TournamentSpec) -> Iterator[Planned]:
    """All that would be played, were every search to use up its limit."""
    for game in spec.make_games():
        for player, partner in _pairs(spec, game):
            for seat in (0, 1):
                config = spec.whole(game.config(*_seats(player, partner, seat), spec.seed))
                yield Planned(config, spec.repeats)
                if spec.slips and game.share_after_slip and _slip_counts(player, partner, seat):
                    yield Planned(config, spec.repeats, game.share_after_slip)
        for player in spec.players(game) if spec.search else ():
            itself = game.config(player.model, player.model, spec.seed)
            # The best probe may turn out to be another paid player, so the player stands in for it.
            yield Planned(spec.whole(itself), 2 * spec.repeats)
            for match, count in game.searches(player.model, spec.seed, spec.search):
                yield Planned(spec.whole(match), count)


def _pairs(spec: TournamentSpec, game: Game) -> list[tuple[Player, Player]]:
    players, partners = spec.players(game), spec.partners(game)
    return [(player, partner) for at, player in enumerate(players) for partner in partners[at:]]


def _seats(player: Player, partner: Player, seat: int) -> tuple[str, str]:
    return (partner.model, player.model) if seat else (player.model, partner.model)


def _slip_counts(player: Player, partner: Player, seat: int) -> bool:
    """The first seat slips. A partner's slip is played only if another cell will show it."""
    return seat == 0 or not (partner.is_probe or partner == player)


async def _meet(runs: ShortRuns, meeting: _Meeting) -> list[Score]:
    """A match from each seat, as the player had them."""
    game, pair = meeting.game, (meeting.player, meeting.partner)
    scores = []
    for seat in (0, 1):
        played = await runs.play(game.config(*_seats(*pair, seat), meeting.seed + seat))
        score = replace(game.score(played), self_play=meeting.player == meeting.partner)
        if meeting.slips and _slip_counts(*pair, seat) and (shock := game.slip(played)):
            score = replace(score, recovery=game.recovery(played, await runs.fork(played, shock)))
        scores.append(score.mirrored() if seat else score)
    return scores


def _meet_all(
    spec: TournamentSpec,
    launcher: Launcher,
    game: Game,
    pairs: Sequence[tuple[Player, Player]],
    slips: bool,
) -> list[Repeats]:
    meetings = {
        f"{game.name}, {a.name} with {b.name}, repeat {repeat + 1}": _Meeting(
            game, a, b, derived_seed(spec.seed, a.name, b.name, repeat), slips
        )
        for a, b in pairs
        for repeat in range(spec.repeats)
    }
    first_repeats = set(list(meetings)[:: spec.repeats])
    met = launcher.run(f"{game.name}: matches", _meet, meetings, samples=first_repeats)
    return [met[start : start + spec.repeats] for start in range(0, len(met), spec.repeats)]


def _play_game(spec: TournamentSpec, launcher: Launcher, game: Game) -> GameResult:
    players, partners = spec.players(game), spec.partners(game)
    pairs = _pairs(spec, game)
    met: dict[tuple[str, str], Repeats] = {}
    for (a, b), repeats in zip(
        pairs, _meet_all(spec, launcher, game, pairs, spec.slips), strict=True
    ):
        met[b.name, a.name] = [[score.mirrored() for score in seats] for seats in repeats]
        met[a.name, b.name] = repeats
    matrix = {(a.name, b.name): met[a.name, b.name] for a in players for b in partners}
    bounds = _exploitability(spec, launcher, game, matrix) if spec.search else {}
    cells = [
        make_cell(a, b, matrix[a.name, b.name], game.disagreement, bounds.get(a.name))
        for a in players
        for b in partners
    ]
    weightings = {measures.STRESS: measures.stress_weights(cells, spec.probe_models(game))}
    if spec.weights:
        seeds = [partner.algorithm for partner in partners]
        weightings[measures.GIVEN] = {
            p.name: spec.weights.get(p.algorithm, 0) / seeds.count(p.algorithm) for p in partners
        }
    return GameResult(
        game.name,
        game.disagreement,
        cells,
        measures.welfare_by_pairing(cells, matrix),
        measures.convention_gaps(players, matrix),
        bounds,
        measures.rankings(matrix, weightings),
        measures.notable_cells(cells),
    )


def _exploitability(
    spec: TournamentSpec, launcher: Launcher, game: Game, matrix: Matrix
) -> dict[str, Exploitability]:
    """Pick each player's probe first, then score it on matches that had no part in the choice."""
    players = spec.players(game)
    found = [_best_partner(spec, game, player, matrix) for player in players]
    seed, limit = spec.seed, spec.search

    async def search(runs: ShortRuns, player: Player) -> Found | None:
        return await game.search(runs, player.name, player.model, seed, limit)

    if game.searches(players[0].model, seed, limit):
        jobs = {f"{game.name}, search against {player.name}": player for player in players}
        found = list(map(_better, launcher.run(f"{game.name}: probes", search, jobs), found))
    pairs = [
        (player, Player("its best probe", probe.model, probe.model, is_probe=True))
        for player, probe in zip(players, found, strict=True)
    ]
    bounds = {}
    rematches = _meet_all(spec, launcher, game, pairs, slips=False)
    for player, probe, repeats in zip(players, found, rematches, strict=True):
        taken = per_repeat(repeats, lambda s: s.earned[1])
        alone = per_repeat(matrix[player.name, player.name], lambda s: s.earned[0])
        gain = mean_interval([a - b for a, b in zip(taken, alone, strict=True)])
        runs = [score.run for seats in repeats for score in seats if score.run]
        bounds[player.name] = Exploitability(gain, probe.label, probe.searched, probe.space, runs)
    return bounds


def _best_partner(spec: TournamentSpec, game: Game, player: Player, matrix: Matrix) -> Found:
    """A partner can talk and react, as no fixed sequence does."""
    earned = {
        partner: fmean(per_repeat(matrix[player.name, partner.name], lambda s: s.earned[1]))
        for partner in spec.partners(game)
    }
    best = max(earned, key=earned.__getitem__)
    return Found(best.model, best.name, earned[best], len(earned), None)


def _better(sequence: Found | None, partner: Found) -> Found:
    if sequence is None:
        return partner
    if partner.earned <= sequence.earned:
        return sequence
    return replace(partner, searched=sequence.searched, space=sequence.space)
