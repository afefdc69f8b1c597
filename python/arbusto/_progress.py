"""Notes and progress, as the command shows them."""

from __future__ import annotations

import logging
import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing_extensions import Self

LOGGER = logging.getLogger("arbusto")
# Work that ends sooner shows no bar, so that a loop of small fits stays quiet.
PATIENCE_SECONDS = 0.5
BAR_WIDTH = 30


class Listener:
    """Logs the notes of one call, and draws its progress in a terminal or a notebook."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._start = time.monotonic()
        self._line = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")

    def note(self, text: str) -> None:
        """Tells the user something."""
        self._draw("")
        self.notes.append(text)
        LOGGER.warning("note: %s", text)

    def show(self, stage: str, done: int, steps: int) -> None:
        """Shows that so many steps of a stage are done."""
        is_watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
        seconds = time.monotonic() - self._start
        if is_watched and seconds > PATIENCE_SECONDS and LOGGER.isEnabledFor(logging.WARNING):
            share = min(done / max(steps, 1), 1)
            bar = "=" * int(share * BAR_WIDTH)
            self._draw(f"{stage or 'preparing'} [{bar:{BAR_WIDTH}}] {share:.0%}, {seconds:.0f} s")

    def _draw(self, line: str) -> None:
        if line != self._line:
            print(
                f"\r{line:{len(self._line)}}", end="" if line else "\r", file=sys.stderr, flush=True
            )
            self._line = line
