"""The Python package on arrays: a forest's `fit` against oneDAL, `predict` against scikit-learn."""

from __future__ import annotations

import logging
import statistics
import subprocess
import sys
from functools import partial
from typing import Any

import arbusto
import numpy as np
import sklearn.ensemble
import sklearnex.ensemble

from harness import DataSet, best_time, is_regression, print_table
from training import TREES, Method, Peer, options, tables

MANY_ROWS = 200_000


def forest(how: Method, regression: bool) -> Any:
    """The forest that `training.py` has the command train."""
    kind = arbusto.Regressor if regression else arbusto.Classifier
    return kind(model="forest", trees=TREES, threads=how.threads, validate="none")


def measure(data: DataSet, how: Method) -> dict[str, tuple[float, float]]:
    """Arbusto's seconds and the peer's for each call, on the same arrays of `float32`."""
    regression = is_regression(data)
    ours, fitter = forest(how, regression), Peer(sklearnex.ensemble, how.threads, regression)
    predictor = Peer(sklearn.ensemble, how.threads, regression).forest
    (x, y), (test, _) = fitter.read(data.train), fitter.read(data.test)
    x, test = np.ascontiguousarray(x), np.ascontiguousarray(test)
    predictor.fit(x, y)
    # Drawn in a random order, since a processor learns the branches of a short table that repeats.
    many = test[np.random.default_rng(0).integers(len(test), size=MANY_ROWS)]
    calls = {
        "fit": (ours.fit, fitter.forest.fit, (x, y)),
        "predict, test rows": (ours.predict, predictor.predict, (test,)),
        "predict, many rows": (ours.predict, predictor.predict, (many,)),
        "predict, one row": (ours.predict, predictor.predict, (test[:1],)),
    }
    return {
        name: (
            best_time(partial(own, *given), how.clock),
            best_time(partial(peer, *given), how.clock),
        )
        for name, (own, peer, given) in calls.items()
    }


def start_up(how: Method) -> None:
    """The time of a new interpreter that imports the package, and of the peers' share in it."""
    lines = ["pass", "import arbusto", "import sklearn.base", "from arbusto import Classifier"]
    jobs = {
        line: partial(subprocess.run, [sys.executable, "-c", line], check=True) for line in lines
    }
    times = [[f"`{line}`", f"{1000 * best_time(job, how.clock):.0f}"] for line, job in jobs.items()]
    print_table(["python -c", "ms"], times)


def main() -> None:
    """Times every call on the chosen tables."""
    arguments = options(__doc__).parse_args()
    how = Method.of(arguments)
    logging.getLogger("arbusto").setLevel("ERROR")
    with tables(arguments) as (sets, _):
        found = {data.name: measure(data, how) for data in sets}
    calls = list(next(iter(found.values())))
    rows = [
        [
            name,
            *(
                cell
                for own, peer in times.values()
                for cell in (f"{1000 * own:.2f}", f"{peer / own:.1f}")
            ),
        ]
        for name, times in found.items()
    ]
    print_table(["table", *(cell for call in calls for cell in (f"{call} ms", "times ours"))], rows)
    for call in calls:
        ratios = [times[call][1] / times[call][0] for times in found.values()]
        mean = statistics.geometric_mean(ratios)
        print(
            f"{call}: the peer takes {mean:.2f} times as long (geometric mean), at least {min(ratios):.2f}"
        )
    print(flush=True)
    start_up(how)


if __name__ == "__main__":
    main()
