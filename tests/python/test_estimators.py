"""`Classifier` and `Regressor`, judged by scikit-learn."""

import os
import pickle
import warnings

from harness import PackageTest, netkiln, np, pd, shop

from sklearn.datasets import load_diabetes, load_wine
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator


class Estimators(PackageTest):
    def test_the_classifier_passes_scikit_learns_checks(self):
        check_estimator(netkiln.Classifier(epochs=10, learning_rate=0.01))

    def test_the_regressor_passes_scikit_learns_checks(self):
        check_estimator(netkiln.Regressor(epochs=10, learning_rate=0.01))

    def test_pipelines_in_a_search_give_the_same_on_two_processes(self):
        os.environ["PYTHONWARNINGS"] = "ignore"
        for model, load, least in ((netkiln.Classifier(epochs=20), load_wine, 0.9),
                                   (netkiln.Regressor(epochs=20), load_diabetes, 0.3)):
            pipeline = Pipeline([("scale", StandardScaler()), ("net", model)])
            alone, shared = (GridSearchCV(pipeline, {"net__learning_rate": [1e-7, 0.01]}, cv=2,
                                          n_jobs=jobs, error_score="raise")
                             .fit(*load(return_X_y=True)) for jobs in (1, 2))
            self.assertEqual(list(alone.cv_results_["mean_test_score"]),
                             list(shared.cv_results_["mean_test_score"]))
            self.assertEqual(shared.best_params_, {"net__learning_rate": 0.01})
            self.assertGreater(shared.best_score_, least)
        self.assertEqual(os.listdir(), [])

    def test_the_regressor_comes_near_ridge_on_a_linear_table_and_learns_nothing_from_noise(self):
        x, x_new, y, y_new = train_test_split(*load_diabetes(return_X_y=True), random_state=0)
        ridge = Ridge(0.1).fit(x, y).score(x_new, y_new)
        self.assertGreater(netkiln.Regressor().fit(x, y).score(x_new, y_new), ridge - 0.1)
        noise = np.random.default_rng(0).normal(size=len(y) + len(y_new))
        model = netkiln.Regressor().fit(x, noise[:len(y)])
        self.assertLess(model.score(x_new, noise[len(y):]), 0.05)

    def test_durations_are_learned_as_seconds_in_any_unit(self):
        x = np.arange(40.0).reshape(-1, 1)
        seconds = x.ravel() * 3
        expected = netkiln.Regressor(epochs=2).fit(x, seconds).predict(x)
        durations = pd.to_timedelta(seconds, unit="s")
        for y in pd.Series(durations), durations.to_numpy().astype("timedelta64[ms]"):
            self.assertEqual(list(netkiln.Regressor(epochs=2).fit(x, y).predict(x)), list(expected))

    def test_init_finds_labels_that_are_listed_in_cells(self):
        for tags in ([["a"], ["b", "a"], [], ["c", "b"], ["c"]], [[1], [2, 1], [], [3, 2], [3]]):
            frame = pd.DataFrame({"x": np.sin(np.arange(60)), "tags": tags * 12})
            self.assertEqual(netkiln.init(frame, "tags")["label_separator"], "|")

    def test_targets_far_from_zero_keep_their_digits(self):
        x = np.linspace(0, 1, 200).reshape(-1, 1)
        y = 1e12 + 10 * np.hstack([x, 1 - x])
        self.assertGreater(netkiln.Regressor(epochs=30, learning_rate=0.01).fit(x, y).score(x, y),
                           0.9)

    def test_it_trains_inits_experiment(self):
        frame = shop()
        x, y = frame.drop(columns="sold"), (frame.sold == "yes").astype(int)
        model = netkiln.Classifier(seed=4, epochs=3).fit(x, y)
        x.assign(target=y).to_csv("shop.csv", index=False)
        self.program("init", "shop.csv", "--target", "target", "--out", "shop.yaml")
        self.program("run", "shop.yaml", "seed=4", "training.epochs=3", "split.test=null",
                     "--out", "r")
        theirs = netkiln.load("r").experiment
        for section in ("seed", "split", "model", "optimizer", "schedule", "training"):
            self.assertEqual(model.experiment_[section], theirs[section])

    def test_the_order_of_the_rows_decides_nothing(self):
        random = np.random.default_rng(0)
        x = shop(400).assign(year=np.sort(random.integers(1990, 2025, 400)))
        x["day"] = pd.to_datetime(x.year.astype(str))
        y = np.sin(x.year / 4)
        shuffled = random.permutation(400)
        fitted = [netkiln.Regressor(quick=True, epochs=60).fit(x.iloc[rows], y.iloc[rows])
                  for rows in (np.arange(400), shuffled)]
        self.assertGreater(fitted[0].score(x, y), 0.95)
        self.assertEqual(*(model.predict(x).tolist() for model in fitted))

    def test_labels_and_names_that_a_file_would_mangle(self):
        x = shop().drop(columns="sold").rename(columns={"noise": "Target"})
        y = np.select([x.price < 45, x.price < 55], ["NA", " 1"], "1.0")
        model = netkiln.Classifier(epochs=30).fit(x, y)
        self.assertEqual(list(model.classes_), [" 1", "1.0", "NA"])
        self.assertGreater(model.score(x, y), 0.85)
        with self.refused("price"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            model.predict(x.drop(columns="price"))

    def test_a_pickle_predicts_elsewhere_and_holds_no_row(self):
        random = np.random.default_rng(0)
        x = pd.DataFrame({"id": [f"patient-{number}" for number in range(300)],
                          "dose": random.normal(size=300)})
        y = (1000 * x.dose + 5000).round() + 0.5
        model = netkiln.Regressor(epochs=2).fit(x, y)
        saved = pickle.dumps(model)
        self.assertNotIn(b"patient-", saved)
        self.assertLess(sum(str(value).encode() in saved for value in y), 3)
        with open("model.pickle", "wb") as file:
            pickle.dump((model, x), file)
        printed = self.python("""
            import pickle
            model, x = pickle.load(open("model.pickle", "rb"))
            print(model.predict(x).tolist())""")
        self.assertEqual(printed.strip(), str(model.predict(x).tolist()))
