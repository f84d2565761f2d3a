"""Societies of LLM agents that live for simulated weeks. `longtown.api` lists the public names."""

from longtown.api import __all__, __dir__, __getattr__  # noqa: F401
from longtown.version import __version__ as __version__
