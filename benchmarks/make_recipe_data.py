"""Writes the made-up files of the recipes: `python3 benchmarks/make_recipe_data.py`."""

import math
import random
from collections.abc import Iterable, Iterator
from pathlib import Path

Row = tuple[float | str, ...]
PUMP_RATE = 1000


def write(name: str, header: str, rows: Iterable[Row]) -> None:
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    (Path(__file__).parents[1] / "data" / name).write_text("\n".join(lines) + "\n")


def thermistor(set_points: range) -> Iterator[Row]:
    """A 10 kΩ thermistor with B = 3950 K above a 10 kΩ resistor, read by a 12-bit ADC."""
    for celsius in set_points:
        ratio = math.exp(3950 * (1 / (celsius + 273.15) - 1 / 298.15))
        for _ in range(8):
            yield round(4095 / (1 + ratio) + random.gauss(0, 1.5)), celsius


def pump(seconds: int, *, worn: bool) -> Iterator[int]:
    """Vibration in mg: a shaft near 25 Hz, six vanes, and the tone of a bearing if it is worn."""
    angle = 0.0
    for sample in range(seconds * PUMP_RATE):
        angle += math.tau * (25 + 0.2 * math.sin(sample / 700)) / PUMP_RATE
        tones = 200 * math.sin(angle) + 80 * math.sin(6 * angle)
        bearing = 40 * math.sin(13.4 * angle) if worn else 0
        yield round(tones + bearing + random.gauss(0, 20))


random.seed(0)
write("thermistor_train.csv", "adc,celsius", thermistor(range(0, 61, 5)))
write("thermistor_test.csv", "adc,celsius", thermistor(range(2, 60, 5)))
write("pump_train.csv", "vibration", [(value,) for value in pump(20, worn=False)])
write(
    "pump_test.csv",
    "vibration,label",
    [(value, "normal") for value in pump(4, worn=False)]
    + [(value, "worn") for value in pump(2, worn=True)],
)
