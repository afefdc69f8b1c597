from os import PathLike
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._model import Call
from ._progress import Listener
from ._table import Table

_Keywords: TypeAlias = list[tuple[str, str]]
_Path: TypeAlias = str | PathLike[str]

__version__: str

def main(arguments: list[str]) -> int: ...
def class_name(text: str) -> str: ...
def train(table: Table, keywords: _Keywords, listener: Listener) -> tuple[Model, str]: ...
def import_onnx(
    onnx: bytes, features: list[str], classes: list[str], keywords: _Keywords, listener: Listener
) -> Model: ...

class Model:
    columns: list[str]
    feature_count: int
    has_names: bool
    has_window: bool
    classes: list[str]
    unknown_label: str
    anomaly_threshold: int | None
    normal_label: str | None
    def __init__(self, bytes: bytes) -> None: ...
    @staticmethod
    def open(path: _Path) -> Model: ...
    def save(self, path: _Path) -> None: ...
    def inspect(self) -> str: ...
    def answers(
        self, call: Call, *, proba: bool = False, positions: bool = False, events: bool = False
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.uint64]]: ...
    def evaluate(self, call: Call) -> str: ...
    def run(self, call: Call, board: str) -> str: ...
    def report(self, call: Call, plot: list[str], title: str | None) -> str: ...
    def export(
        self, path: _Path, keywords: _Keywords, self_test: Call | None, listener: Listener
    ) -> None: ...
