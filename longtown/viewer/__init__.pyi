from .exporting import export as export
from .serving import serve as serve
