"""Lends arrays and data frames to the library. What their cells mean is decided there."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d


class Block(NamedTuple):
    """Columns of one type. With `words`, the values are indices into those, or -1 for a gap."""

    values: NDArray[Any]
    names: Sequence[str] = ()
    words: Sequence[str] | None = None
    is_categorical: bool = False


class Table(NamedTuple):
    """The columns of `X`, and those that are given beside it."""

    columns: list[Block]
    groups: Block | None
    recordings: Block | None
    labels: Block | None
    ignore_times: bool

    @property
    def width(self) -> int:
        """The number of columns in `X`."""
        return sum(block.values.shape[1] for block in self.columns)

    @property
    def names(self) -> list[str]:
        """The names of the columns in `X`, if it has any."""
        return [name for block in self.columns for name in block.names]


def names_of(X: Any) -> list[str]:
    """The names of a data frame's columns. As in scikit-learn, numbers alone are no names."""
    names = list(getattr(X, "columns", ()))
    return [str(name) for name in names] if any(isinstance(it, str) for it in names) else []


def in_order(X: Any, headings: Sequence[object]) -> Any:
    """The columns of a data frame with these `headings`, if it has each once; or else `X` as it is."""
    found = list(getattr(X, "columns", ()))
    is_unique = len(set(found)) == len(found) and len(set(headings)) == len(headings)
    has_all = headings and is_unique and set(headings) <= set(found)
    return X[list(headings)] if has_all and found != list(headings) else X


def columns(X: Any) -> list[Block]:
    """The columns of an array, or of a data frame from pandas or Polars."""
    names = names_of(X)
    if hasattr(X, "iloc") and X.ndim == 2 and not X.empty:
        kinds = set(X.dtypes)
        if len(kinds) == 1 and _is_numeric(kinds.pop()):
            return [_numbers(X.to_numpy(), names)]
        series = [column for _, column in X.items()]
    elif names and len(X):
        series = [X[name] for name in names]
    else:
        array = check_array(X, dtype=None, ensure_all_finite=False)
        if _is_numeric(array.dtype):
            return [_numbers(array, names)]
        series = list(array.T)
    return [_column(column, names[at : at + 1]) for at, column in enumerate(series)]


def beside(values: Any) -> Block | None:
    """A column that is given beside `X`, such as its labels."""
    if values is None:
        return None
    flat = values if getattr(values, "ndim", None) == 1 else column_or_1d(values, warn=True)
    return _column(flat, _name(values))


def classes(y: Any) -> tuple[Block, NDArray[Any]]:
    """A column of labels, and the different ones in their own type."""
    values = (
        y if isinstance(y, np.ndarray) and y.ndim == 1 else column_or_1d(np.asarray(y), warn=True)
    )
    codes, different = _factorize(values)
    return _words(codes, different, _name(y)), different


def _name(values: Any) -> list[str]:
    name = getattr(values, "name", None)
    return [name] if isinstance(name, str) and name else names_of(values)


def _column(column: Any, names: Sequence[str]) -> Block:
    if getattr(column.dtype, "name", None) == "category":
        array = getattr(column, "array", column)
        return _words(array.codes, array.categories, names)._replace(is_categorical=True)
    if hasattr(column, "factorize") and column.dtype.kind in "bMm":
        codes, different = column.factorize()
        return _words(codes, different, names)
    values = np.asarray(column)
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if _is_numeric(values.dtype):
        return _numbers(values[:, np.newaxis], names)
    return _words(*_factorize(values), names)


def _is_numeric(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def _numbers(values: NDArray[Any], names: Sequence[str]) -> Block:
    """Only a type or a layout that Rust lacks is copied."""
    is_foreign = values.dtype.kind == "f" and values.itemsize not in (4, 8)
    dtype = np.float64 if is_foreign else values.dtype.newbyteorder("=")
    return Block(np.require(values, dtype, "A"), names)


def _words(codes: NDArray[Any], different: Any, names: Sequence[str]) -> Block:
    return Block(codes[:, np.newaxis], names, [_text(value) for value in different])


def _factorize(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The index of each value among the different ones, and those."""
    if values.dtype.kind not in "OU":
        different, codes = np.unique(values, return_inverse=True)
        return codes, different
    # Objects need neither sort nor hash, so they are told apart by their text.
    texts = [value if type(value) is str else _text(value) for value in values.tolist()]
    rows = dict(zip(texts, range(len(texts)), strict=True))
    index = {text: code for code, text in enumerate(rows)}
    return np.fromiter(map(index.get, texts), np.int64, len(texts)), values[list(rows.values())]


def _text(value: object) -> str:
    return "" if value is None else str(value)
