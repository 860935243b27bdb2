from .outcomes import Outcome as Outcome
from .outcomes import Run as Run
from .running import balance_files as balance_files
from .running import estimate_files as estimate_files
from .running import start_balancing as start_balancing
from .running import start_estimating as start_estimating
