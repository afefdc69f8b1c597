"""Train the most accurate model that fits a microcontroller, with scikit-learn's interface.

>>> model = arbusto.Classifier(flash="2KiB").fit(X, y)
>>> model.run(X_test, y_test, board="microbit")
>>> model.export("model.h", lang="c")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import __version__

if TYPE_CHECKING:
    from ._convert import convert
    from ._estimators import AnomalyDetector, Classifier, Regressor, load

__all__ = ["AnomalyDetector", "Classifier", "Regressor", "__version__", "convert", "load"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # scikit-learn takes a second to import, and the command must start without it.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(
            import_module("._convert" if name == "convert" else "._estimators", __name__), name
        )

    def __dir__() -> list[str]:
        return __all__
