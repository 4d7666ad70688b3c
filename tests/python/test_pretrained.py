"""The estimators on a pretrained model in a folder."""

import pathlib
import pickle
import random
import sys
import tempfile
import unittest

try:
    import pandas as pd
    from sklearn.base import clone
except ImportError as error:
    raise unittest.SkipTest(f"this Python has no {error.name}")

import netkiln

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "studies"))
import tiny_models  # noqa: E402

FILLERS = "the of and is with film plot actor music ending story scene".split()


class Pretrained(unittest.TestCase):
    def test_a_classifier_tunes_it_and_can_be_pickled(self):
        draw = random.Random(0)
        y = ["good", "bad"] * 150
        x = pd.DataFrame({"review": [" ".join([*draw.choices(FILLERS, k=6), each]) for each in y]})
        with tempfile.TemporaryDirectory() as scratch:
            folder = pathlib.Path(scratch)
            tiny_models.save(tiny_models.bert(FILLERS + y[:2]), folder)
            model = clone(netkiln.Classifier(pretrained=folder, tune="all", threads=1))
            model.fit(x[:250], y[:250])
            self.assertEqual(model.experiment_["model"]["layers"][0]["tune"], "all")
            self.assertGreater(pickle.loads(pickle.dumps(model)).score(x[250:], y[250:]), 0.9)
        with self.assertRaisesRegex(netkiln.InputError, "True, a name or a folder"):
            netkiln.Classifier(pretrained=3).fit(x, y)
