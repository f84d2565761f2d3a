"""The web viewer. Its public names are those in __init__.pyi, each imported on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
