"""The Python code in the manual runs."""

import html
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run_page(name, variables):
    page = (ROOT / "docs" / name).read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert blocks
    for block in blocks:
        exec(block, variables)
    return variables


def test_the_notebook(folder):
    (folder / "data").symlink_to(ROOT / "data")
    found = run_page("python.md", {})
    assert found["model"].score(found["X_test"], found["y_test"]) > 0.8
    report = found["report"]
    assert "<svg" in report.html and html.escape(report.html) in report._repr_html_()


def test_the_import_page(table, command):
    X, y = table[0], table[1].factorize()[0]
    run_page("import.md", {"X": X, "y": y})
    assert "boosted" in command("import model.onnx -o model.arb")
