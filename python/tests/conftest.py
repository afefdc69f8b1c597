"""What the tests share: made-up tables, and the command of the installed package."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test works in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command():
    """Runs `arbusto` with these words, and expects this status."""

    def run(line, status=0):
        words = [sys.executable, "-m", "arbusto", *line.split()]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.fixture
def table():
    """Three columns of numbers, and labels that mostly follow from two of them."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(150, 3)), columns=["tilt", "flow rate", "größe"])
    level = X["tilt"] + X["flow rate"] / 2 + random.normal(scale=0.1, size=len(X))
    return X, pd.Series(
        np.array(["low", "mid", "high"])[np.digitize(level, [-0.5, 0.5])], name="label"
    )


@pytest.fixture
def recordings():
    """Twelve recordings of two axes at 50 Hz, each of a slow or a fast swing."""
    random, sample = np.random.default_rng(0), np.arange(12 * 64)
    take = sample // 64
    phase = sample * np.where(take % 2, 1.3, 0.3)
    axes = {"ax": np.sin(phase), "ay": np.cos(phase)}
    X = pd.DataFrame(
        {name: axis + random.normal(0, 0.1, len(sample)) for name, axis in axes.items()}
    )
    return X, pd.Series(np.where(take % 2, "fast", "slow"), name="label"), take
