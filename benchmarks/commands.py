"""The wall time of every command that needs no board, on a small input and on a large one."""

from __future__ import annotations

import tempfile
import wave
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier

from harness import Arbusto, best_time, parser, print_table
from synthetic import Synthetic


@dataclass(frozen=True)
class Size:
    """The inputs of one column of the results."""

    table: Synthetic
    trees: int
    samples: int
    replayed: int
    clips: int


SMALL = Size(Synthetic(500, 30), trees=10, samples=5_000, replayed=500, clips=20)
LARGE = Size(Synthetic(200_000, 30), trees=100, samples=2_000_000, replayed=10_000, clips=1_000)


def write_samples(path: Path, count: int) -> None:
    """Three noisy waves whose pace is the label, which changes every 1,000 samples."""
    random, at = np.random.default_rng(0), np.arange(count)
    label = at // 1000 % 4
    waves = {
        axis: 800 * np.sin(at * (0.1 + 0.03 * label) + phase) + random.normal(0, 500, count)
        for phase, axis in enumerate("xyz")
    }
    pd.DataFrame(waves).astype(np.int16).assign(label=label).to_csv(path, index=False)


def write_clips(folder: Path, count: int) -> None:
    """Half a second of a noisy glide at 8 kHz in each file, in a folder for each of four slopes."""
    random, seconds = np.random.default_rng(0), np.arange(4000) / 8000
    for at in range(count):
        hertz = random.uniform(700, 900) + 300 * (at % 4 - 1.5) * seconds
        sound = 3000 * np.sin(2 * np.pi * hertz * seconds) + random.normal(0, 1000, len(seconds))
        (folder / f"glide{at % 4}").mkdir(parents=True, exist_ok=True)
        with wave.open(str(folder / f"glide{at % 4}" / f"{at}.wav"), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(sound.astype("<i2").tobytes())


def commands(size: Size, folder: Path) -> dict[str, list[object]]:
    """Writes the inputs. Later commands use the models that earlier ones train."""
    table, frame = size.table.write(folder).train, size.table.draw(size.replayed, seed=3)
    rows, samples, onnx = folder / "rows.csv", folder / "samples.csv", folder / "forest.onnx"
    frame.to_csv(rows, index=False)
    write_samples(samples, size.samples)
    write_clips(clips := folder / "clips", size.clips)
    labels, values = frame.pop("label"), frame.to_numpy(np.float32)
    peer = RandomForestClassifier(size.trees, n_jobs=-1, random_state=0).fit(values, labels)
    onnx.write_bytes(to_onnx(peer, values[:1]).SerializeToString())

    auto, forest, window, out = (folder / name for name in ("a.arb", "f.arb", "w.arb", "out"))
    model, network, detector, events, sound = (folder / f"{name}.arb" for name in "mndes")
    windows = ["train", samples, "--window", 128, "--input", "i16"]
    trees = ["--model", "forest", "--trees", size.trees, "--max-depth", 12]
    return {
        "train": ["train", table, "-o", auto],
        "train, logistic": ["train", table, "--model", "logistic", "-o", model],
        "train, forest": ["train", table, *trees, "-o", forest],
        "train, windows": [*windows, "-o", window],
        "train, network": ["train", table, "--model", "network", "--flash", "4KiB", "-o", network],
        "train, guard": ["train", table, *trees, "--min-confidence", 0.5, "-o", model],
        "train, detector": ["train", table, "--task", "anomaly", "--background", 0, "-o", detector],
        "train, events": [*windows, "--background", 0, "-o", events],
        "train, sound": ["train", clips, "--input", "i16", "-o", sound],
        "predict": ["predict", forest, table],
        "predict --proba": ["predict", forest, table, "--proba"],
        "predict, windows": ["predict", window, samples],
        "predict, network": ["predict", network, table],
        "predict, detector": ["predict", detector, table, "--proba"],
        "predict --events": ["predict", events, samples, "--events"],
        "predict, sound": ["predict", sound, clips],
        "evaluate": ["evaluate", forest, table],
        "inspect": ["inspect", forest],
        "report": ["report", forest, table, "-o", out],
        "report, detector": ["report", detector, table, "-o", out],
        "report, events": ["report", events, samples, "-o", out],
        "report, sound": ["report", sound, clips, "-o", out],
        "run, microbit": ["run", auto, rows, "--board", "microbit"],
        "run, netduinoplus2": ["run", auto, rows, "--board", "netduinoplus2"],
        "export, size": ["export", forest, "--lang", "c", "-o", out],
        "export, speed": ["export", forest, "--lang", "c", "--optimize", "speed", "-o", out],
        "export, self-test": ["export", forest, "--lang", "c", "--self-test", table, "-o", out],
        "export, arduino": [
            *("export", events, "--lang", "arduino", "--self-test", samples),
            *("-o", folder / "library.zip"),
        ],
        "import": ["import", onnx, "-o", model],
    }


def main() -> None:
    """Prints the seconds of each command."""
    arbusto = Arbusto(parser(__doc__).parse_args().arbusto)
    seconds: dict[str, list[str]] = {}
    for size in (SMALL, LARGE):
        with tempfile.TemporaryDirectory() as folder:
            for name, words in commands(size, Path(folder)).items():
                taken = best_time(partial(arbusto.run, *words))
                seconds.setdefault(name, []).append(f"{taken:.3f}")
    print_table(["command", "small s", "large s"], ([name, *s] for name, s in seconds.items()))


if __name__ == "__main__":
    main()
