"""An outside seat as an MCP server, with the tools `observe` and `act`."""

import asyncio
import time
from dataclasses import asdict
from typing import Annotated, Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel, ConfigDict, Field

from longtown.errors import LongtownError
from longtown.experiments.seats.seat import Seat, Sight
from longtown.version import __version__

# Many clients give up on a call after a minute.
WAIT_SECONDS = 45
_LONGEST_NAP = 0.25

Seconds = Annotated[float, Field(ge=0, description="How long to wait for your turn.")]


class ToolCall(BaseModel):
    model_config = ConfigDict(extra="forbid")
    tool: str = Field(description="The name of one of the tools that your turn lists.")
    args: dict[str, Any] = Field(default_factory=dict)


def server_for(seat: Seat) -> MCPServer:
    server = MCPServer(
        "longtown",
        instructions=f"You play {seat.name} in a simulated world, which waits for your moves. "
        "Call observe once, then act again and again until you are told that it is over.",
        version=__version__,
        log_level="WARNING",
    )

    async def look(seconds: float) -> Sight:
        # Not in a thread: a call that the client cancels must not count as a look at the turn.
        began = time.monotonic()
        while (sight := seat.look(0)).status == "waiting":
            if (waited := time.monotonic() - began) >= seconds:
                break
            await asyncio.sleep(min(0.01 + waited / 10, _LONGEST_NAP))
        return sight

    async def next_sight(seconds: float, whole: bool) -> CallToolResult:
        sight = await look(seconds)
        result = _result(seat.text(sight, whole), sight)
        seat.note_shown(sight)
        return result

    @server.tool()
    async def observe(wait_seconds: Seconds = WAIT_SECONDS) -> CallToolResult:
        """Wait for your turn, and see all of it: who you are, your tools and your situation."""
        try:
            return await next_sight(wait_seconds, whole=True)
        except LongtownError as error:
            raise ToolError(str(error)) from None

    @server.tool()
    async def act(
        calls: Annotated[list[ToolCall], Field(description="In order. None ends your turn.")],
        reason: Annotated[str, Field(description="A private note that nobody hears.")] = "",
        wait_seconds: Seconds = WAIT_SECONDS,
    ) -> CallToolResult:
        """Answer the turn that you last saw. Returns the results, and what is new in your next."""
        try:
            if not seat.shown.turn:
                await look(wait_seconds)
            seat.act([call.model_dump() for call in calls], reason)
            return await next_sight(wait_seconds, whole=False)
        except LongtownError as error:
            raise ToolError(str(error)) from None

    return server


def _result(text: str, sight: Sight) -> CallToolResult:
    if sight.status == "waiting":
        text += " Call observe to wait on."
    data: dict[str, Any] = asdict(sight) | {"text": text}
    if sight.turn:
        # Clients pass this on to their model too, so the prompt is in it only once.
        data["turn"]["tools"] = [tool["function"]["name"] for tool in sight.turn.tools]
        for repeated in ("messages", "view", "news"):
            del data["turn"][repeated]
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=data)
