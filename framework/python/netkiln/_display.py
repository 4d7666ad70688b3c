"""Shows the library's notes, warnings and progress, in a terminal or a notebook."""

import shutil
import sys
from typing import Any, TextIO

from ._errors import warn
from ._scratch import without_scratch

_BAR_CELLS = 20


def _in_notebook() -> bool:
    return type(sys.stdout).__module__.startswith("ipykernel")


def _stream() -> TextIO:
    # A notebook shows standard error in red.
    return sys.stdout if _in_notebook() else sys.stderr


def say(line: str) -> None:
    print(line, file=_stream(), flush=True)


class Display:
    def __init__(self, quiet: bool):
        self._quiet = quiet
        self._bar = ""

    def show(self, messages: list[dict[str, Any]], step: int, steps: int,
             losses: dict[str, float | None]) -> None:
        for message in messages:
            if message["is_warning"]:
                self.end()
                warn(without_scratch(message["text"]))
            elif not self._quiet:
                self.end()
                say(without_scratch(message["text"]))
        if steps and not self._quiet and (_in_notebook() or _stream().isatty()):
            filled = _BAR_CELLS * step // steps
            figures = "".join(f"  {split} loss {loss:#.4g}"
                              for split, loss in losses.items() if loss is not None)
            self._draw(f"{'█' * filled:░<{_BAR_CELLS}} {step:,} of {steps:,} steps{figures}")

    def end(self) -> None:
        """Leaves the bar as it stands, and goes to the next line."""
        if self._bar:
            self._bar = ""
            say("")

    def _draw(self, bar: str) -> None:
        # A bar that wrapped could not be drawn over.
        bar = bar if _in_notebook() else bar[:shutil.get_terminal_size().columns - 1]
        print("\r" + bar.ljust(len(self._bar)), end="", file=_stream(), flush=True)
        self._bar = bar
