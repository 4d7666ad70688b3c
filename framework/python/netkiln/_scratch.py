"""Temporary folders, whose names are kept out of messages."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PREFIX = "python-netkiln-"


def _parent() -> str:
    return os.path.realpath(tempfile.gettempdir())


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=_parent()) as name:
        yield Path(name)


def without_scratch(message: str) -> str:
    return re.sub(re.escape(os.path.join(_parent(), _PREFIX)) + r"\w+/", "", message)
