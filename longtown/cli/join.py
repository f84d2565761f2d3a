"""The command that plays an outside seat."""

import re
import sys
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

from longtown.cli import options
from longtown.cli.options import option, repeatable
from longtown.cli.output import notice, print_json, say
from longtown.errors import BadInput, Paused, require_extra

if TYPE_CHECKING:
    from longtown.agents.open_turn import OpenTurn, WrittenCall
    from longtown.experiments.seats.seat import Seat, Sight

commands = Typer()

_STARTUP_SECONDS = 10
_HOW_TO_MOVE = (
    """To move: --call 'TOOL {"argument": "value"}' (may be repeated), or --pass to end the turn """
    "with no call. --reason TEXT adds your private note."
)
_HOW_TO_TYPE = """Type a call, as in: say {"text": "Hello"}, or for short: say Hello
End a line with & to add another call to the move. `pass` ends your turn, `# words` adds a private
note, `?` shows the whole turn again, and `quit` leaves the seat. The world then waits for you."""


@commands.command()
def join(
    run: options.RunName,
    agent: Annotated[str, option("NAME", "The agent to play.")],
    calls: Annotated[
        list[str] | None,
        repeatable(
            "CALL", """Answer the turn last shown, as in 'say {"text": "Hello"}'.""", "--call"
        ),
    ] = None,
    passing: Annotated[
        bool, Option("--pass", help="Answer it with no call, which ends the turn.")
    ] = False,
    reason: Annotated[str, option("TEXT", "A private note, stored with the move.")] = "",
    look: Annotated[bool, Option("--look", help="Make no move, and show the whole turn.")] = False,
    brief: Annotated[
        bool, Option("--next", help="Make no move, and show only what is new in the turn.")
    ] = False,
    wait: Annotated[
        float | None,
        Option("--wait", metavar="SECONDS", min=0, help="Wait no longer than this for a turn."),
    ] = None,
    mcp: Annotated[
        bool, Option("--mcp", help="Serve the seat to an MCP client, on standard input and output.")
    ] = False,
    db: options.Db = None,
    as_json: options.Json = False,
) -> None:
    """Play an agent whose model is `outside`.

    It shows the prompt and tools that a model would get, and asks for your moves. With --call or
    --pass it makes one move, waits for the next turn, and shows the results and what is new.
    """
    from longtown.experiments.seats.seat import NotShown, Seat

    moving = bool(calls or passing)
    if sum(map(bool, (calls, passing, look, brief, mcp))) > 1:
        raise BadInput("Give only one of --call, --pass, --look, --next and --mcp.")
    if reason and not moving:
        raise BadInput("--reason goes with a move. Add --call or --pass.")
    if mcp:
        require_extra("mcp", "mcp")
    with Seat(run, agent, db, _STARTUP_SECONDS if wait is None else wait) as seat:
        if mcp:
            from longtown.experiments.seats.mcp_server import server_for

            server_for(seat).run()
            return
        seat.talkative = sys.stderr.isatty()
        refusal = None
        if moving:
            if not seat.shown.turn:
                seat.look(wait)
            try:
                seat.act(calls or (), reason)
            except NotShown as error:
                refusal = error
        sight = seat.look(wait)
        whole = not (moving or brief) or not seat.shown.turn
        if as_json:
            acted = moving and not refusal
            print_json({"run": run, "agent": seat.agent, "acted": acted} | asdict(sight))
            sys.stdout.flush()
            seat.note_shown(sight)
        else:
            _show(seat, sight, whole)
            asks = not (moving or look or brief)
            if sight.turn and whole:
                say(f"\n{_HOW_TO_TYPE if asks and sys.stdin.isatty() else _HOW_TO_MOVE}")
            if asks:
                sight = _ask_for_moves(seat, sight, wait)
        if refusal:
            raise refusal
        if sight.status == "waiting":
            notice("To wait on, join with --next and no move.")
            raise Exit(Paused.exit_status)


def _show(seat: "Seat", sight: "Sight", whole: bool) -> None:
    say(seat.text(sight, whole))
    sys.stdout.flush()
    seat.note_shown(sight)


def _ask_for_moves(seat: "Seat", sight: "Sight", wait: float | None) -> "Sight":
    if at_terminal := sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  It gives `input` editing and history.
    calls: list[WrittenCall] = []
    reason = ""
    while sight.turn:
        try:
            line = input("> " if at_terminal else "").strip()
        except EOFError:
            break
        if line == "quit":
            break
        if line == "?":
            say(f"{seat.text(sight, whole=True)}\n\n{_HOW_TO_TYPE}")
        elif line.startswith("#"):
            reason = line[1:].strip()
        elif line:
            if line != "pass":
                calls.append(_spelled_out(line.removesuffix("&").strip(), sight.turn))
            if line.endswith("&"):
                continue
            try:
                seat.act(calls, reason)
            except BadInput as problem:
                notice(str(problem))
            else:
                reason, sight = "", seat.look(wait)
                say()
                _show(seat, sight, whole=False)
            calls = []
    return sight


def _spelled_out(line: str, turn: "OpenTurn") -> "WrittenCall":
    """Plain words after a tool's name are its first argument. A reflection cites as in [3]."""
    name, _, words = line.partition(" ")
    offered = {tool["function"]["name"]: tool["function"] for tool in turn.tools}
    arguments = list(offered[name]["parameters"]["properties"]) if name in offered else []
    if not (arguments and words) or "{" in name or words.lstrip().startswith("{"):
        return line
    args: dict[str, object] = {arguments[0]: words.strip()}
    if turn.purpose == "reflection":
        args["episodes"] = [int(number) for number in re.findall(r"\[([0-9]{1,18})\]", words)]
    return {"tool": name, "args": args}
