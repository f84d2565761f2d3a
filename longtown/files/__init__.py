"""Reading files as people really save them."""

import os

StrPath = str | os.PathLike[str]
