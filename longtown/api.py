"""The public Python API: the names in api.pyi, which docs/api.md describes. All else is private.

Each is imported on first use, so that `import longtown` and the command line start quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub("longtown", __file__)
