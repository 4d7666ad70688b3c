"""The command `netkiln`, which is the program that came with the package."""

import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    # Python ignores these, and the program would take that for the user's wish.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "bin", "netkiln"), ["netkiln", *sys.argv[1:]])


if __name__ == "__main__":
    main()
