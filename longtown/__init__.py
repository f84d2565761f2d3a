"""Societies of LLM agents that live for simulated weeks. `longtown.api` lists the public names."""

from typing import TYPE_CHECKING

from longtown import viewer as viewer
from longtown.version import __version__ as __version__

if TYPE_CHECKING:
    from longtown.api import *  # noqa: F403
else:
    from longtown.api import __all__, __dir__, __getattr__  # noqa: F401
