from .engine import *
from .graphs import *
from .logs import *
from .spark import *
from .writer import *

__version__: str
