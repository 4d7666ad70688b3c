"""Runs a file of unittest cases, and prints their tally as the C++ test programs do.

    unittests.py FILE [WORD...]     with words, only the tests whose names hold one of them
"""

import pathlib
import sys
import unittest

ALL_SKIPPED_STATUS = 77


class Result(unittest.TextTestResult):
    passed = 0

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passed += 1


def main(file, *words):
    path = pathlib.Path(file).resolve()
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in words] or None
    tests = loader.discover(str(path.parent), path.name)
    result = unittest.TextTestRunner(sys.stdout, resultclass=Result).run(tests)
    for test, reason in result.skipped:
        print(f"skipped: {test.id().split('.')[-1]} ({reason})")
    failed = len(result.failures) + len(result.errors)
    print(f"{result.passed} passed, {failed} failed, {len(result.skipped)} skipped")
    if failed or not (result.passed or result.skipped):
        return 1
    return 0 if result.passed else ALL_SKIPPED_STATUS


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
