"""Counts the single tests in CTest's JUnit file, and lists those that were skipped.

CTest itself knows only whole programs, and counts a skipped one among those that passed.
"""

import collections
import re
import sys
import xml.etree.ElementTree

OUTCOMES = ("passed", "failed", "skipped")


def counts_of(program):
    """A program that printed no tally, because it crashed or never started, counts as one test."""
    printed = re.findall(r"^(\d+) passed, (\d+) failed, (\d+) skipped$",
                         program.findtext("system-out", ""), re.M)
    counts = collections.Counter(dict(zip(OUTCOMES, map(int, printed[-1]))) if printed else {})
    excuse = program.find("skipped")
    if program.get("status") == "run":
        outcome = "passed"
    elif excuse is not None and excuse.get("message", "").startswith("SKIP_"):
        outcome = "skipped"
    else:
        outcome = "failed"
    counts[outcome] = max(counts[outcome], 1)
    return counts


def main(file):
    total = collections.Counter()
    for program in xml.etree.ElementTree.parse(file).iter("testcase"):
        total += counts_of(program)
        for what in re.findall("^skipped: (.*)", program.findtext("system-out", ""), re.M):
            print(f"skipped in {program.get('name')}: {what}")
    print(", ".join(f"{total[outcome]} {outcome}" for outcome in OUTCOMES))


if __name__ == "__main__":
    main(sys.argv[1])
