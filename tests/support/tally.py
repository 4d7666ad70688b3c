"""Counts the single tests in CTest's JUnit file, and lists those that were skipped.

CTest itself knows only whole programs, and counts a skipped one among those that passed.

    tally.py RESULTS [ALLOWED]     with a list such as allowed_skips.txt, any other skip fails
"""

import collections
import fnmatch
import os
import pathlib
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


def skips_of(program):
    """Each as "PROGRAM: TEST (REASON)", also if the program did not name it."""
    named = re.findall("^skipped: (.*)", program.findtext("system-out", ""), re.M)
    unnamed = ["a test (it gave no reason)"] * (counts_of(program)["skipped"] - len(named))
    return [f"{program.get('name')}: {what}" for what in named + unnamed]


def allowed_patterns(file):
    patterns = []
    for line in pathlib.Path(file).read_text().splitlines():
        if line and not line.startswith("#"):
            parts = [part.strip() for part in line.split("|", 2)]
            if len(parts) < 3 or not parts[2]:
                sys.exit(f"{file}: this line does not say why: {line}")
            if not os.environ.get(parts[1]):
                patterns.append(parts[0])
    return patterns


def main(file, allowed=None):
    total = collections.Counter()
    skips = []
    for program in xml.etree.ElementTree.parse(file).iter("testcase"):
        total += counts_of(program)
        skips += skips_of(program)
    for skip in skips:
        print("skipped in " + skip)
    print(", ".join(f"{total[outcome]} {outcome}" for outcome in OUTCOMES))
    patterns = allowed_patterns(allowed) if allowed else ["*"]
    refused = [skip for skip in skips
               if not any(fnmatch.fnmatchcase(skip, pattern) for pattern in patterns)]
    for skip in refused:
        print(f"error: this test must run, unless {allowed} gives a reason: {skip}")
    return 1 if refused else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
