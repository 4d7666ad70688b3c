"""What `./dev test` prints last, from a real CTest run of programs that end in every way."""

import os
import pathlib
import subprocess
import sys
import tempfile
import unittest

SUPPORT = pathlib.Path(__file__).resolve().parents[1] / "support"

SAMPLE = """\
import unittest
class Sample(unittest.TestCase):
    def test_one(self): pass
    def test_two(self): pass
    @unittest.skip("no browser")
    def test_page(self): pass
"""
PROGRAMS = f"""\
add_test(some "{sys.executable}" -B "{SUPPORT}/unittests.py" sample.py)
add_test(whole sh -c "echo 'skipped: all (no cluster)'; exit 77")
add_test(leaks sh -c "echo '3 passed, 0 failed, 0 skipped'; exit 1")
add_test(absent ./absent)
set_tests_properties(whole PROPERTIES SKIP_RETURN_CODE 77)
"""


class Tally(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name)
        (self.folder / "sample.py").write_text(SAMPLE)

    def tally(self, programs, *allowed, **variables):
        (self.folder / "CTestTestfile.cmake").write_text(programs)
        subprocess.run(["ctest", "--output-junit", "out.xml"], cwd=self.folder, capture_output=True)
        return subprocess.run([sys.executable, SUPPORT / "tally.py", "out.xml", *allowed],
                              text=True, cwd=self.folder, capture_output=True,
                              env={**os.environ, **variables})

    def test_only_tests_that_ran_to_their_end_count_as_passed(self):
        done = self.tally(PROGRAMS)
        self.assertEqual(done.returncode, 0)
        self.assertEqual(done.stdout.splitlines(), ["skipped in some: test_page (no browser)",
                                                    "skipped in whole: all (no cluster)",
                                                    "5 passed, 2 failed, 2 skipped"])

    def test_with_a_list_any_other_skip_fails(self):
        def status(lines, programs=PROGRAMS):
            (self.folder / "list").write_text(lines)
            return self.tally(programs, "list").returncode

        browser = "some: * (no browser) | | It is large.\n"
        both = browser + "whole: * | | It needs root.\n"
        self.assertEqual(status(both), 0)
        self.assertEqual(status(browser), 1)
        self.assertEqual(status(browser + "whole: * | |\n"), 1)
        silent = 'add_test(mute sh -c "exit 77")\n' \
                 "set_tests_properties(mute PROPERTIES SKIP_RETURN_CODE 77)\n"
        self.assertEqual(status(both, PROGRAMS + silent), 1)

    def test_data_may_be_missing_only_where_there_is_none(self):
        line = "skipped: a (there is no mnist under NETKILN_DATA)"
        program = f"""add_test(data sh -c "echo '{line}'")"""
        self.assertEqual([self.tally(program, SUPPORT / "allowed_skips.txt", NETKILN_DATA=folder)
                          .returncode for folder in ("", "data")], [0, 1])
