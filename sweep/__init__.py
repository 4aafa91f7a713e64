"""Studies: design spaces, Ray, Optuna, statistics, MLflow, reports, the twin and the command line.

`floorsweep.sweep` is the name both of this package and of the function beside `simulate`. Python always binds it to the
package, so the package stands in for the function: it can be called, and has the function's signature and docstring.
Type checkers see the function itself, which `floorsweep/__init__.py` imports for them.
"""

import inspect
import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any


def _function() -> Callable[..., Any]:
    """It is imported on first use, like all the public functions."""
    function: Callable[..., Any] = import_module("floorsweep.sweep.api").sweep
    return function


class _CallablePackage(ModuleType):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return _function()(*arguments, **options)

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(_function())

    @property
    def __doc__(self) -> str | None:  # type: ignore[override]
        return _function().__doc__


sys.modules[__name__].__class__ = _CallablePackage
