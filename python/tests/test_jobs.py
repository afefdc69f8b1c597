"""Long calls leave the interpreter free, show progress, obey Ctrl-C and survive a fork."""

import io
import multiprocessing
import signal
import subprocess
import sys
import threading

import pytest

from arbusto import Classifier, _progress


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.has_bar = threading.Event()

    def isatty(self):
        return True

    def flush(self):
        if "descending [" in self.getvalue():
            self.has_bar.set()


def test_another_thread_sees_progress_and_interrupts_a_fit_that_would_take_hours(
    table, monkeypatch
):
    terminal = Terminal()
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(_progress, "PATIENCE_SECONDS", 0)

    def interrupt():
        terminal.has_bar.wait()
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    model = Classifier(model="logistic", solver="gd", steps=10**6, rate=1e-9, degree=6)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*table)
    assert not hasattr(model, "classes_") and terminal.getvalue().endswith(" \r")
    assert (
        model.set_params(solver=None, steps=None, rate=None, degree=1).fit(*table).score(*table)
        > 0.8
    )


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_predict(table):
    X, y = table
    model = Classifier(model="logistic").fit(X, y)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert list(pool.apply(model.predict, [X])) == list(model.predict(X))


def test_the_command_starts_without_numpy():
    code = "import sys, arbusto.__main__; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
