"""Made-up tables of any size, for timing."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness import DataSet


@dataclass(frozen=True)
class Synthetic:
    """A noisy table of five classes, in which a third of the columns matter."""

    rows: int
    columns: int
    integers: bool = False

    @property
    def name(self) -> str:
        """What the table is called in the results."""
        return f"{'integers' if self.integers else 'floats'}_{self.rows}x{self.columns}"

    def write(self, folder: Path) -> DataSet:
        """Writes its training rows, and 20,000 more to test on, unless they are there."""
        train, test = (folder / f"{self.name}_{part}.csv" for part in ("train", "test"))
        for seed, (path, rows) in enumerate([(train, self.rows), (test, 20_000)], start=1):
            if not path.exists():
                self.draw(rows, seed).to_csv(path, index=False)
        return DataSet(self.name, train, test)

    def draw(self, rows: int, seed: int) -> Any:
        """Rows scattered around 15 fixed centres, three to a class; 1% get a random label."""
        random, useful = np.random.default_rng(seed), self.columns // 3
        centres = np.random.default_rng(0).normal(size=(15, useful)) * 3 / useful**0.5
        cluster = random.integers(15, size=rows)
        values = random.normal(size=(rows, self.columns))
        values[:, :useful] += centres[cluster]
        cells = (values * 300).astype(np.int16) if self.integers else values.round(5)
        frame = pd.DataFrame(cells, columns=[f"x{column}" for column in range(self.columns)])
        noise = random.integers(5, size=rows)
        frame["label"] = np.where(random.random(rows) < 0.01, noise, cluster % 5)
        return frame
