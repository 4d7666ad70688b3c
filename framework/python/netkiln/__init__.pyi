from ._errors import DivergenceError as DivergenceError
from ._errors import InputError as InputError
from ._errors import NetkilnWarning as NetkilnWarning
from ._estimators import Classifier as Classifier
from ._estimators import Regressor as Regressor
from ._experiments import Check as Check
from ._experiments import check as check
from ._experiments import init as init
from ._experiments import run as run
from ._runs import Run as Run
from ._runs import load as load
from ._sweeps import Sweep as Sweep
from ._sweeps import sweep as sweep

__version__: str
