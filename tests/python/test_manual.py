"""Runs the examples of docs/python.md, one after another as a reader would."""

import contextlib
import io
import re
import shutil

from harness import SOURCE, PackageTest


class Manual(PackageTest):
    def test_every_example_works_as_written(self):
        for folder in ("experiments", "configs"):
            shutil.copytree(SOURCE / folder, folder)
        examples = re.findall(r"```python\n(.*?)```", (SOURCE / "docs/python.md").read_text(), re.S)
        names = {}
        with contextlib.redirect_stdout(io.StringIO()):
            exec("\n".join(examples), names)
        self.assertLess(names["run"].metrics["train"]["loss"], 0.01)
        self.assertGreater((names["answers"].prediction == names["wine"].target).mean(), 0.9)
        self.assertEqual(len(names["study"].table), 2)
        self.assertGreater(names["search"].best_score_, 0.9)
