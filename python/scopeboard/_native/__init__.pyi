from .graphs import *
from .logs import *
from .writer import *

__version__: str
