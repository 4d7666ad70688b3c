"""What the package of format 2 made from a DataFrame. Never make the files in format2/ anew."""

import json
import pickle
import shutil
import warnings

from harness import SOURCE, PackageTest, netkiln, np, pd

STORED = SOURCE / "tests/python/format2"
#: What that package predicted for the frame's first rows.
ANSWERS = json.loads((STORED / "answers.json").read_text())


def first_rows():
    """That package took "NA" for a missing value, and read the dates and the percentages."""
    count = np.arange(6)
    return pd.DataFrame({"price": count * 37 % 60 * 1.25, "size": pd.Categorical(count % 3 * 1.0),
                         "kind": ["lamp", "NA", "desk"] * 2,
                         "day": pd.date_range("2024-01-01", periods=60).astype(str)[count * 7],
                         "share": [f"{each * 3}%" for each in count]})


class Stored(PackageTest):
    def test_a_run_predicts_verifies_packs_reproduces_and_resumes(self):
        run = netkiln.load(shutil.copytree(STORED / "run", "run"))
        self.assertEqual(run.info["format"], 2)
        np.testing.assert_allclose(run.predict(first_rows()).p_yes, ANSWERS["run"], rtol=1e-6)
        self.assertNotIn("not checked", self.program("verify", "run").stdout)
        self.program("pack", "run", "--with-data", "--out", "run.tar.gz")
        self.assertIn("identical", self.program("reproduce", "run.tar.gz").stdout)
        np.testing.assert_allclose(run.resume({"training.epochs": 6}).predict(first_rows()).p_yes,
                                   ANSWERS["longer"], rtol=1e-6)

    def test_pickled_estimators_predict_and_can_be_fitted_again(self):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # scikit-learn's, of its own version.
            classifier, regressor = pickle.loads((STORED / "estimators.pickle").read_bytes())
        rows = first_rows()
        np.testing.assert_allclose(classifier.predict_proba(rows)[:, 1], ANSWERS["classifier"],
                                   rtol=1e-4)
        np.testing.assert_allclose(regressor.predict(rows), ANSWERS["regressor"], rtol=1e-4)
        self.assertEqual(len(regressor.fit(pd.concat([rows] * 5), range(30)).predict(rows)), 6)
