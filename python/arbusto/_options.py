"""The options of `arbusto train` as keywords. `None` leaves an option at the command's default."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral

NAME_COLUMNS = {"features", "ignore", "categorical", "group", "recording"}


@dataclass(kw_only=True, repr=False, eq=False)
class Options:
    """What every task takes."""

    flash: int | str | None = None
    ram: int | str | None = None
    max_instructions: int | None = None
    input: str | None = None
    window: int | None = None
    hop: int | None = None
    sample_rate: float | None = None
    bands: int | None = None
    features: str | Sequence[str] | None = None
    ignore: str | Sequence[str] | None = None
    categorical: str | Sequence[str] | None = None
    group: str | None = None
    recording: str | None = None
    missing: float | str | Sequence[float | str] | None = None
    ignore_times: bool = False
    skip_bad_rows: bool = False
    validate: str | None = None
    seed: int | None = None
    threads: int | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class LearnerOptions(Options):
    """What a classifier and a regression take."""

    model: str | None = None
    max_depth: int | None = None
    min_split: int | None = None
    min_leaf: int | None = None
    min_gain: float | None = None
    prune: str | None = None
    leaves: int | None = None
    trees: int | None = None
    max_features: float | str | None = None
    l2: float | None = None
    terms: str | None = None
    degree: int | None = None
    no_scale: bool = False
    solver: str | None = None
    rate: float | None = None
    steps: int | None = None


def keywords(options: Mapping[str, object]) -> list[tuple[str, str]]:
    """Each keyword that is given, with the text of its value or of each item in it."""
    pairs = []
    for name, value in options.items():
        items = (
            value if isinstance(value, Iterable) and not isinstance(value, str | dict) else [value]
        )
        for item in items:
            if name in NAME_COLUMNS and isinstance(item, Integral):
                # Python would count them from 0, and the command counts from 1.
                raise TypeError(
                    f"{name} takes names; the columns of an array are 'x1', 'x2' and so on"
                )
            if item is not None:
                pairs.append((name, str(item)))
    return pairs
