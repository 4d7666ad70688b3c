"""What netkiln raises, and warns of."""

import os
import sys
import warnings


class InputError(ValueError):
    """A mistake in what was given. The message is the one that the program prints."""

    __module__ = "netkiln"


class DivergenceError(RuntimeError):
    """The loss or a weight is no longer finite. The message has the likely cause and a remedy."""

    __module__ = "netkiln"


class NetkilnWarning(UserWarning):
    """What the program prints as a warning."""

    __module__ = "netkiln"


def refusal(message: str, hint: str) -> InputError:
    """An InputError in the form of the program's own."""
    return InputError(f"error: {message}\n  {hint}")


def warn(message: str) -> None:
    """Warns at the line that called the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        frame, level = frame.f_back, level + 1
    warnings.warn(message.removeprefix("warning: "), NetkilnWarning, stacklevel=level)
