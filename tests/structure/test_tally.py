"""What `./dev test` prints last, from a real CTest run of programs that end in every way."""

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
    def test_only_tests_that_ran_to_their_end_count_as_passed(self):
        with tempfile.TemporaryDirectory() as name:
            folder = pathlib.Path(name)
            (folder / "sample.py").write_text(SAMPLE)
            (folder / "CTestTestfile.cmake").write_text(PROGRAMS)
            subprocess.run(["ctest", "--output-junit", "out.xml"], cwd=folder, capture_output=True)
            printed = subprocess.check_output(
                [sys.executable, SUPPORT / "tally.py", folder / "out.xml"], text=True)
        self.assertEqual(printed.splitlines(), ["skipped in some: test_page (no browser)",
                                                "skipped in whole: all (no cluster)",
                                                "5 passed, 2 failed, 2 skipped"])
