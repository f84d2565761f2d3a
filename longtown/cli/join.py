"""The command that plays an outside seat."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

from longtown.cli import options
from longtown.cli.output import notice, print_json, say
from longtown.errors import BadInput, Paused

if TYPE_CHECKING:
    from longtown.experiments.seats.seat import Seat, Sight

commands = Typer()

_HOW_TO_MOVE = (
    """To move: --call 'TOOL {"argument": "value"}' (may be repeated), or --pass to end the turn """
    "with no call. --reason TEXT adds your private note."
)


@commands.command()
def join(
    run: options.RunName,
    agent: Annotated[str, Option("--agent", metavar="NAME", help="The agent to play.")],
    calls: Annotated[
        list[str] | None,
        Option(
            "--call",
            metavar="CALL",
            help="""Answer the turn last shown, as in 'say {"text": "Hello"}'. May be repeated.""",
        ),
    ] = None,
    passing: Annotated[
        bool, Option("--pass", help="Answer it with no call, which ends the turn.")
    ] = False,
    reason: Annotated[
        str, Option("--reason", metavar="TEXT", help="A private note, stored with the move.")
    ] = "",
    brief: Annotated[
        bool, Option("--next", help="Make no move, and show only what is new in the next turn.")
    ] = False,
    wait: Annotated[
        float | None,
        Option("--wait", metavar="SECONDS", min=0, help="Wait no longer than this for a turn."),
    ] = None,
    db: options.Db = None,
    as_json: options.Json = False,
) -> None:
    """Play an agent whose model is `outside`.

    It shows the prompt and tools that a model would get. After a move it waits for the agent's next
    turn, and shows the results and what is new.
    """
    from longtown.experiments.seats.seat import NotShown, Seat

    moving = bool(calls or passing)
    if sum(map(bool, (calls, passing, brief))) > 1:
        raise BadInput("Give only one of --call, --pass and --next.")
    if reason and not moving:
        raise BadInput("--reason goes with a move. Add --call or --pass.")
    with Seat(run, agent, db) as seat:
        refusal = None
        if moving:
            try:
                seat.act(calls or (), reason)
            except NotShown as error:
                refusal = error
        sight = seat.look(wait)
        if refusal and sight.over:
            raise BadInput(f"{sight.message} Nothing was done.")
        whole = not (moving or brief)
        _show(seat, sight, whole=whole, as_json=as_json, acted=moving and not refusal)
        if refusal:
            raise BadInput(f"{refusal} Read what is shown here, then move.")
        if sight.status == "waiting":
            notice("To wait on, join with --next and no move.")
            raise Exit(Paused.exit_status)


def _show(seat: "Seat", sight: "Sight", *, whole: bool, as_json: bool, acted: bool) -> None:
    from longtown.experiments.seats.text import Shown, results_text, turn_text

    if as_json:
        print_json({"run": seat.run, "agent": seat.agent, "acted": acted} | asdict(sight))
    elif sight.turn:
        whole = whole or not seat.shown.turn
        say(turn_text(sight.turn, sight.results, Shown() if whole else seat.shown))
        if whole:
            say(f"\n{_HOW_TO_MOVE}")
    else:
        say("\n\n".join(filter(None, (results_text(sight.results), sight.message))))
    sys.stdout.flush()
    seat.note_shown(sight)
