"""Files and pictures, which their owners may share or exhibit."""

from dataclasses import dataclass
from typing import Annotated

from longtown.scenarios.town.entities import Citizen, TownWorld
from longtown.scenarios.town.needs import was_heard
from longtown.scenarios.town.tools.speech import require_welcome
from longtown.scenarios.town.tools.svg import clean_svg
from longtown.scenarios.town.turn import AnyCitizen, TownTurn, at
from longtown.world.arguments import Lookup, MaxLength
from longtown.world.names import fold, match
from longtown.world.state import Entity
from longtown.world.text import one_line
from longtown.world.tools import Tier, tool
from longtown.world.turn import Refusal

FileName = Annotated[str, MaxLength(40)]
AT_GALLERY = at("gallery", "at the Gallery or the Museum")
MAX_FILE = 3000
_WALL = 8
_SHARED = 20


@dataclass(eq=False)
class File(Entity):
    """`id` is "owner/name"."""

    table = "file"
    owner: str
    name: str
    text: str
    picture: bool = False
    hung_at: str = ""
    hung_since: int = 0


@dataclass(eq=False)
class Share(Entity):
    table = "share"
    file: str
    citizen: str
    editable: bool


def _visible(turn: TownTurn) -> list[File]:
    files, me = turn.state.all(File), turn.agent
    shared = [files[share.file] for share in turn.state.where(Share, "citizen", me.id)]
    hung = turn.state.where(File, "hung_at", me.place) if "gallery" in turn.features else []
    return list(dict.fromkeys([*turn.state.where(File, "owner", me.id), *shared, *hung]))


def _find_file(turn: TownTurn, written: str) -> File:
    own = turn.state.get(File, f"{turn.agent.id}/{written}")
    return own or match(written, _visible(turn), lambda file: (file.id, file.name), "file")


def _find_own(turn: TownTurn, written: str) -> File:
    file = _find_file(turn, written)
    if file.owner != turn.agent.id:
        raise Refusal(f"{file.id} is not yours.")
    return file


VisibleFile = Annotated[File, Lookup(_find_file)]
OwnFile = Annotated[File, Lookup(_find_own)]


def save_file(
    world: TownWorld, owner: Citizen, name: str, text: str, picture: bool = False
) -> File:
    state, name = world.state, one_line(name, 40).removeprefix(f"{owner.id}/")
    if "/" in name or not fold(name):
        raise Refusal("A file's name has letters or digits, and no slash.")
    mine = state.where(File, "owner", owner.id)
    file = next((each for each in mine if fold(each.name) == fold(name)), None)
    if file is None:
        if len(mine) >= world.rules.keeping.items:
            raise Refusal("You have no room for more files. Use delete_file first.")
        return state.add(File(f"{owner.id}/{name}", owner.id, name, text, picture))
    file.text, file.picture, file.hung_at = text, picture, ""
    return file


@tool(category="files", tier=Tier.SKILL, importance=2)
def write_file(turn: TownTurn, name: FileName, text: Annotated[str, MaxLength(MAX_FILE)]) -> str:
    """Save a text file of your own, replacing any of that name."""
    file = save_file(turn.world, turn.agent, name, text)
    turn.emit("file", f"{turn.agent.name} wrote {file.id}.", importance=1, file=file.id, words=text)
    return f"You saved {file.id}."


@tool(category="files", tier=Tier.SKILL, importance=2)
def append_to_file(turn: TownTurn, name: VisibleFile, text: str) -> str:
    """Add a signed line to a file that you own or may edit."""
    me, share = turn.agent, turn.state.get(Share, f"{name.id}>{turn.agent.id}")
    if name.picture or (name.owner != me.id and not (share and share.editable)):
        raise Refusal(f"You may read {name.id}, but not add to it.")
    name.text += f"\n{me.name}: {one_line(text, 600)}"
    if len(name.text) > MAX_FILE:
        raise Refusal(f"A file holds {MAX_FILE} characters. Start another.")
    turn.emit("file", f"{me.name} added to {name.id}.", importance=1, file=name.id, words=text)
    return f"You added to {name.id}."


@tool(category="files", tier=Tier.SKILL, importance=2)
def read_file(turn: TownTurn, name: VisibleFile) -> str:
    """Read a file that is yours, shared with you, or on show here."""
    return f"{name.id}:\n" + "\n".join(f"> {line}" for line in name.text.splitlines())


@tool(category="files", tier=Tier.SKILL, importance=0)
def list_files(turn: TownTurn) -> str:
    """List the files that you can read."""
    return ", ".join(file.id for file in _visible(turn)) or "You have no files."


@tool(category="files", tier=Tier.SKILL, importance=2)
def share_file(turn: TownTurn, name: OwnFile, to: AnyCitizen, editable: bool = False) -> str:
    """Let someone read a file of yours, and add to it if editable."""
    state, id = turn.state, f"{name.id}>{to.id}"
    require_welcome(turn, to)
    if not state.get(Share, id) and len(state.where(Share, "citizen", to.id)) >= _SHARED:
        raise Refusal(f"{to.name} has too many shared files.")
    share = state.get(Share, id) or state.add(Share(id, name.id, to.id, editable))
    share.editable = editable
    text = f'{turn.agent.name} shared the file {name.id} with you (skill "files").'
    turn.emit("file_shared", text, seen_by=[to], target=to, importance=4, file=name.id)
    return f"{to.name} can now read {name.id}."


@tool(category="files", tier=Tier.SKILL, importance=2)
def delete_file(turn: TownTurn, name: OwnFile) -> str:
    """Delete a file of yours, for everyone."""
    for share in turn.state.where(Share, "file", name.id):
        turn.state.remove(share)
    turn.state.remove(name)
    return f"You deleted {name.id}."


@tool(category="files", tier=Tier.SKILL, importance=3)
def draw(turn: TownTurn, name: FileName, svg: Annotated[str, MaxLength(MAX_FILE)]) -> str:
    """Save a picture, written as SVG shapes and text."""
    file = save_file(turn.world, turn.agent, name, clean_svg(svg), picture=True)
    turn.emit("picture", f"{turn.agent.name} drew {file.id}.", importance=2, file=file.id)
    return f"You drew {file.id}. It can be exhibited at a gallery."


@tool(category="gallery", gate=AT_GALLERY, importance=4)
def exhibit(turn: TownTurn, name: OwnFile) -> str:
    """Hang a picture of yours here, which adds to your influence."""
    place = turn.whereabouts
    if not name.picture:
        raise Refusal(f'{name.id} is not a picture. Use load_skill "files", then draw.')
    if name.hung_at == place.id:
        raise Refusal(f"{name.id} hangs here already.")
    wall = sorted(turn.state.where(File, "hung_at", place.id), key=lambda file: -file.hung_since)
    for oldest in wall[_WALL - 1 :]:
        oldest.hung_at = ""
    name.hung_at, name.hung_since = place.id, turn.world.now
    was_heard(turn)
    text = f'{turn.agent.name} hung the picture "{name.name}".'
    turn.emit("exhibition", text, seen_by=turn.listeners, file=name.id)
    return f"{name.id} now hangs at {place.name}."


@tool(category="gallery", gate=AT_GALLERY, importance=2)
def view_gallery(turn: TownTurn) -> str:
    """See whose pictures hang here."""
    hung = turn.state.where(File, "hung_at", turn.agent.place)
    return "On show: " + (", ".join(file.id for file in hung) or "nothing") + "."
