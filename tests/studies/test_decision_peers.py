"""Decisions against scikit-learn and onnxruntime, in the Python that PEERS names."""

import importlib
import json
import unittest

try:
    import numpy as np
except ImportError as error:
    raise unittest.SkipTest(f"PEERS names no Python with {error.name}")

from customers import BALANCED, ENSEMBLE, HEADS, ROWS, TEST, TRAIN, VALIDATION, CustomerTest
from harness import run_json

LEFT = np.array([row["left"] == "yes" for row in ROWS])
NUMBERS = np.array([[row["a"], row["b"], row["noise"]] for row in ROWS])
ONLY_NUMBERS = "dataset.features=[a, b, noise]"


def peer(name):
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise unittest.SkipTest(f"PEERS names no Python with {error.name}")


class ScikitLearn(CustomerTest):
    def test_calibration_is_its_sigmoid_method(self):
        calibration, frozen = peer("sklearn.calibration"), peer("sklearn.frozen")
        self.train(BALANCED, out="raw")
        self.train(BALANCED, "calibrate=true")
        raw = np.array(self.chances("raw"))
        scores = np.log(raw / (1 - raw))[:, None]
        identity = peer("sklearn.linear_model").LogisticRegression().fit(scores, LEFT)
        identity.coef_[:], identity.intercept_[:] = 1, 0
        platt = calibration.CalibratedClassifierCV(frozen.FrozenEstimator(identity))
        platt.fit(scores[VALIDATION], LEFT[VALIDATION])
        np.testing.assert_allclose(self.chances(), platt.predict_proba(scores)[:, 1], atol=1e-4)

    def test_metrics_and_baselines_are_its_own_with_sample_weight(self):
        metrics = peer("sklearn.metrics")
        # They add up to less than one row.
        weights = np.array([row["w"] * (1 + abs(row["b"])) / 1e4 for row in ROWS], np.float32)
        self.write_rows("t.csv", [{**row, "w": w} for row, w in zip(ROWS, weights)])

        def check(run, truth, answers, where="test"):
            info = run_json(self.folder / run)
            figures = info["metrics"][where] if where == "test" else info["baseline"]["metrics"]
            for name, (score, answer) in answers.items():
                self.assertAlmostEqual(figures[name], score(truth[TEST], answer[TEST],
                                                            sample_weight=weights[TEST]), 5, name)

        self.train("dataset.weight=w")
        chances = np.array(self.chances())
        check("run", LEFT, {
            "accuracy": (metrics.accuracy_score, chances > 0.5),
            "f1": (metrics.f1_score, chances > 0.5),
            "recall": (metrics.recall_score, chances > 0.5),
            "auc": (metrics.roc_auc_score, chances),
            "brier": (metrics.brier_score_loss, chances),
            "average_precision": (metrics.average_precision_score, chances)})
        check("run", LEFT, {"accuracy": (metrics.accuracy_score, LEFT & False)}, "baseline")

        self.train("dataset.weight=w", "dataset.target=chance", "loss=mse",
                   "metrics=[mae, rmse, r2]", out="numbers")
        truth = np.array([row["chance"] for row in ROWS])
        said = np.array([float(row["prediction"]) for row in self.predict(run="numbers")])
        mean = np.full(len(ROWS), np.average(truth[TRAIN], weights=weights[TRAIN]))
        for where, answer in (("test", said), ("baseline", mean)):
            check("numbers", truth, {
                "mae": (metrics.mean_absolute_error, answer), "r2": (metrics.r2_score, answer),
                "rmse": (lambda *pair, **more: metrics.mean_squared_error(*pair, **more) ** 0.5,
                         answer)}, where)

    def test_weights_of_rows_and_classes_give_its_logistic_regression(self):
        weights = np.array([row["w"] for row in ROWS])[TRAIN]
        # Before 1.7, scikit-learn's own "balanced" counts the rows without their weights.
        balanced = {label: weights.sum() / 2 / weights[LEFT[TRAIN] == label].sum()
                    for label in np.unique(LEFT[TRAIN])}
        model = peer("sklearn.linear_model").LogisticRegression(C=1e9, tol=1e-9,
                                                                class_weight=balanced)
        model.fit(NUMBERS[TRAIN], LEFT[TRAIN], sample_weight=weights)
        self.train(ONLY_NUMBERS, BALANCED, "dataset.weight=w", "training.steps=400",
                   "preprocess.far_values=keep")
        np.testing.assert_allclose(self.chances(), model.predict_proba(NUMBERS)[:, 1], atol=1e-4)

    def test_average_precision_is_that_of_the_positive_class(self):
        metrics = peer("sklearn.metrics")
        self.train("positive=no")
        self.assertAlmostEqual(
            self.evaluate()["average_precision"],
            metrics.average_precision_score(~LEFT[TEST], -np.array(self.chances())[TEST]), 6)

    def test_importance_is_its_permutation_importance(self):
        model = peer("sklearn.linear_model").LogisticRegression(C=1e9)
        model.fit(NUMBERS[TRAIN], LEFT[TRAIN])
        theirs = peer("sklearn.inspection").permutation_importance(
            model, NUMBERS[VALIDATION], LEFT[VALIDATION], scoring="neg_log_loss", n_repeats=100,
            random_state=0)
        self.train(ONLY_NUMBERS)
        printed = self.netkiln("explain", "run", "--json", "--repeats", 100).stdout
        ours = {entry["column"]: entry for entry in json.loads(printed)["importance"]}
        for name, mean, deviation in zip(("a", "b", "noise"), theirs.importances_mean,
                                         theirs.importances_std):
            # Each is four standard errors of a difference.
            self.assertAlmostEqual(ours[name]["mean"], mean, delta=0.57 * deviation)
            self.assertAlmostEqual(ours[name]["std"], deviation, delta=0.4 * deviation)


class OnnxRuntime(CustomerTest):
    def assert_exported(self, run, heads, *arguments):
        """`heads` has each one's output, the start of its columns, and its classes."""
        self.netkiln("export", run, "--raw", "--out", "m.onnx", *arguments)
        session = peer("onnxruntime").InferenceSession(self.folder / "m.onnx")
        rows = dict(zip(("a", "b", "noise"), NUMBERS.T.copy()))
        answers = self.predict(*arguments, run=run)
        for output, start, classes in heads:
            chances, decided = session.run([output, start + "prediction"], rows)
            np.testing.assert_allclose(
                chances, [[float(row[f"{start}p_{label}"]) for label in classes]
                          for row in answers], atol=1e-5)
            self.assertEqual([classes[number] for number, in decided],
                             [row[start + "prediction"] for row in answers])

    def test_one_head_gives_the_probabilities_and_the_classes_of_predict(self):
        head = [("output", "", ["no", "yes"])]
        for run, overrides in enumerate([[BALANCED, "calibrate=true"],
                                         ["threshold=0.8", "positive=no"],
                                         [ENSEMBLE, BALANCED, "calibrate=true"]]):
            self.train(ONLY_NUMBERS, *overrides, out=run)
            self.assert_exported(run, head)
            self.assert_exported(run, head, "--threshold", 0.2)

    def test_several_heads_do_too(self):
        self.write("a.yaml", HEADS)
        self.train(ONLY_NUMBERS)
        self.assert_exported("run", [("left", "left.", ["no", "yes"]),
                                     ("size", "size.", ["large", "mid", "small"])])
