from .server import serve as serve
from .static_site import export as export
