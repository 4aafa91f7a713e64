"""Studies: design spaces, Ray, Optuna, statistics, MLflow, reports, the twin and the command line.

The package can be called, since the name `floorsweep.sweep` is also that of the function beside `simulate`.
"""

import sys
from types import ModuleType
from typing import Any


class _Callable(ModuleType):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        from floorsweep.sweep.api import sweep

        return sweep(*arguments, **options)


sys.modules[__name__].__class__ = _Callable
