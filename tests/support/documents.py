"""The keys of every JSON document that a command prints or a public route answers."""

import json
import shlex

from typer.testing import CliRunner

import longtown
from longtown.cli.app import app
from tests.support.viewing import ask, client_of

_MIX = "examples/studies/mix.toml --seeds 1 --days 1 --workers 1"
_MATCHES = "--game dilemma --model mock/civic=2 --probe none --repeats 1 --search 2 --workers 1"
_SWEEP = "--agents 2,4 --trials 3 --workers 1"
_LAKE = (
    "--set scenario=fishery --set rules.months=3 --model scripted/random --set warning.risk=0 "
    """--set warning.file=lakes.warning.json --set 'warning.shocks=[{kind="resample"}]'"""
)
_QUESTION = 'Ada=ask_operator {"question": "Who is there?"}'
_GAME = "games.cells games.convention_gaps games.exploitability.* games.rankings games.notable"

# In the order that they run: a document's name, the rest of its command, and the objects inside it
# to list too. A path passes through a list to its first item, and "*" is a mapping's first value.
COMMANDS = [
    ("run", "examples/flags/rumour.toml --name well --set 'tools.on=[\"ask_operator\"]'", ""),
    ("run --dry-run", "--model mock --agents 2 --days 0.1", "models"),
    ("run", "examples/blame/investment-run.toml --name venture", ""),
    ("resume", "well", ""),
    ("replay", "venture", ""),
    ("fork", "venture --tick 1 --name branch", ""),
    ("ls", "", ""),
    ("show", "well", ""),
    ("judge", "well --question Kind? --model mock", ""),
    ("export", "well -o well.csv", ""),
    ("transcript", "well --day 1", "lines"),
    ("ask", "well Why? --day 1 --model mock", "answers"),
    ("ask --dry-run", "well Why? --day 1 --model mock", ""),
    ("copy", "venture copied.db", ""),
    ("rm", "branch", ""),
    ("fork", f"well --tick 0 --days 0.1 --name asks --decide '{_QUESTION}'", ""),
    ("answer", "asks", ""),
    ("answer RUN AGENT TEXT", "asks Ada Hello", ""),
    ("tools", "", ""),
    ("init", "", ""),
    ("view --export", "site venture", ""),
    ("blame", "venture --event 4 --workers 1 --no-report",
        "outcome account estimate screened causes.* causes.*.live causes.*.conduct"),
    ("blame --scm", "examples/blame/fire.toml", "causes.* causes.*.methods.*"),
    ("ratings vignettes", "-o sheet.csv", ""),
    ("ratings compare", "", "published"),
    ("study --dry-run", _MIX, "conditions"),
    ("study", _MIX, "counts runs"),
    ("ls --studies", "", ""),
    ("report", "mix", "outcomes.*.* findings"),
    ("crossplay", f"{_MATCHES} --no-report", f"games {_GAME}"),
    ("crossplay --dry-run", _MATCHES, "models"),
    ("flags", f"{_SWEEP} --patch --no-report",
        "conditions conditions.condition effects patching trials patches patches.picked"),
    ("flags --dry-run", _SWEEP, ""),
    ("flags --theory", "--agents 8", ""),
    ("trace --dry-run", "well", ""),
    ("trace", "well --removals 1 --seeds 1 --workers 1 --no-report",
        "stages chain tellers removals"),
    ("import", "examples/imports/market.csv --mapping examples/imports/market.toml", ""),
    ("metrics", "", ""),
    ("warn fit", "--table examples/warning/lakes.csv --day 1 --permutations 19 --no-report",
        "baselines baselines.* rolling best_baseline best_baseline.* best_signal unseen_condition"),
    ("run", f"{_LAKE} --name lake", ""),
    ("warn score", "lake", "by_day by_day.rolling by_day.rolling.reasons"),
    ("warn effect", "lake --draws 1 --workers 1 --no-report", "changes.* pairs pairs.control"),
]  # fmt: skip
ROUTES = {"runs": {}, "run": {"run": "well"}, "studies": {}, "study": {"study": "mix"}}
ROUTES |= {"rows/actions": {"run": "well"}}


def documents():
    """Run it in a folder that holds only a copy of examples/."""
    keys = {}
    for name, rest, inside in COMMANDS:
        words = [word for word in name.split() if not word.isupper()] + shlex.split(rest)
        done = CliRunner().invoke(app, [*words, "--json"], catch_exceptions=False)
        assert done.exit_code == 0, (name, done.stderr)
        document = json.loads(done.stdout)
        for path in ["", *inside.split()]:
            keys[f"json {name} {path and '.' + path}".strip()] = list(_object_at(document, path))
    with longtown.viewer.serve(port=0) as viewer, client_of(viewer) as client:
        keys["json view"] = list(viewer.summary())
        for route, parameters in ROUTES.items():
            keys[f"json /api/{route}"] = list(ask(client, f"/api/{route}", **parameters))
    return keys


def _object_at(value, path):
    if isinstance(value, list):
        return _object_at(value[0], path)
    if not path:
        return value
    key, _, rest = path.partition(".")
    return _object_at(next(iter(value.values())) if key == "*" else value[key], rest)
