"""Times each built-in layer, command and Python call beside its natural peer, on a small and a
large input. A ratio is the peer's time over netkiln's, and each table starts with the worst."""

import argparse
import ctypes
import pathlib

from command_speed import compare_commands
from layer_speed import compare_layers


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench features", description=__doc__)
    parser.add_argument("--layers", nargs="*", metavar="TYPE", help="only layers, or only these")
    parser.add_argument("--commands", nargs="*", metavar="NAME",
                        help="only commands and Python calls, or only these")
    parser.add_argument("--steps", type=int, default=30, help="passes of each layer (30)")
    parser.add_argument("--rounds", type=int, default=3, help="turns of each command (3)")
    parser.add_argument("--netkiln", type=pathlib.Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.steps < 2 or arguments.rounds < 1:
        parser.error("--rounds must be at least 1, and --steps 2, since the first is not timed")
    # As in the main benchmark, glibc keeps the peers' freed memory: M_MMAP_MAX, M_TRIM_THRESHOLD.
    for setting, value in ((-4, 0), (-1, 2 ** 31 - 1)):
        ctypes.CDLL(None).mallopt(setting, value)
    everything = arguments.layers is None and arguments.commands is None
    if everything or arguments.layers is not None:
        compare_layers(arguments.netkiln.resolve(), arguments.layers, arguments.steps)
    if everything or arguments.commands is not None:
        compare_commands(arguments.netkiln.resolve(), arguments.commands, arguments.rounds)


if __name__ == "__main__":
    main()
