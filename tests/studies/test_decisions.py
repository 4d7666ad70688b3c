"""Class weights, calibration, thresholds and rows' weights, against arithmetic by hand."""

import math
import random

from customers import (BALANCED, ENSEMBLE, HEADS, ROWS, TEST, TRAIN, VALIDATION, CustomerTest, f1,
                       mean)
from harness import run_json

DECIDED = (BALANCED, "calibrate=true", "threshold=f1")


def said_yes(answers):
    return [row["prediction"] == "yes" for row in answers]


class Calibration(CustomerTest):
    def test_balanced_weights_are_the_inverse_shares_of_the_training_rows(self):
        yes = sum(row["left"] == "yes" for row in ROWS[TRAIN])
        self.train(BALANCED)
        self.train(f"loss.class_weights=[{500 / (1000 - yes)}, {500 / yes}]", out="listed")
        self.assertEqual(self.model(), self.model("listed"))

    def test_class_weights_decide_the_prediction_and_probabilities_mean_what_they_say(self):
        for run, change in enumerate(["seed=0", "loss.type=sigmoid_cross_entropy", ENSEMBLE]):
            raw = f"raw{run}"
            self.train(change, BALANCED, out=raw)
            printed = self.train(change, BALANCED, "calibrate=true", out=run).stdout
            self.assertIn("the class weights decide the prediction", printed)
            self.assertEqual(said_yes(self.predict(run=run)), said_yes(self.predict(run=raw)))
            self.assertGreater(self.evaluate(run=run)["recall"], 0.7)
            truth = [row["chance"] for row in ROWS[TEST]]
            self.assertGreater(mean(self.chances(raw)[TEST]), 2 * mean(truth))
            chances = self.chances(run)[TEST]
            self.assertLess(mean(abs(p - q) for p, q in zip(chances, truth)), 0.03)
            self.assertAlmostEqual(
                self.evaluate(run=run)["brier"],
                mean((p - (row["left"] == "yes")) ** 2 for p, row in zip(chances, ROWS[TEST])), 6)

    def test_without_class_weights_the_likeliest_class_is_predicted(self):
        self.train("loss=hinge", "calibrate=true")
        self.assertEqual(said_yes(self.predict()), [p > 0.5 for p in self.chances()])

    def test_a_model_that_favours_a_rare_class_is_not_said_to_have_learned_nothing(self):
        self.train(BALANCED)
        info = run_json(self.folder / "run")
        self.assertLess(info["metrics"]["test"]["accuracy"],
                        info["baseline"]["metrics"]["accuracy"])
        self.assertEqual((info["warnings"], info.get("diagnosis")), ([], None))

    def test_on_noise_it_gives_the_base_rate_and_the_run_warns(self):
        labels = [row["left"] for row in ROWS]
        random.Random(1).shuffle(labels)
        self.write_rows("t.csv", [{**row, "left": label} for row, label in zip(ROWS, labels)])
        self.assertIn("beat the baseline", self.train(*DECIDED).stderr)
        rate = mean(label == "yes" for label in labels[VALIDATION])
        self.assertLess(mean(abs(p - rate) for p in self.chances()), 0.03)

    def test_few_validation_rows_get_a_warning(self):
        for rows, warns in ((100, True), (400, False)):
            said = self.netkiln("check", "a.yaml", "calibrate=true", f"split.validation={rows}")
            self.assertEqual("more harm than good" in said.stderr, warns)

    def test_rows_without_a_mistake_do_not_make_it_certain(self):
        self.write_rows("t.csv", [{**row, "a": 9 * (row["left"] == "yes")} for row in ROWS])
        self.train("calibrate=true")
        self.assertTrue(all(1e-5 < p < 1 - 1e-5 for p in self.chances()))
        self.assertEqual(self.evaluate()["accuracy"], 1)


class Thresholds(CustomerTest):
    def test_no_threshold_is_better_on_the_validation_rows(self):
        self.train("threshold=f1")
        figures = self.evaluate("--split", "validation")
        chances = self.chances()[VALIDATION]
        best = max(f1(ROWS[VALIDATION], [p >= cut for p in chances]) for cut in chances)
        self.assertAlmostEqual(figures["f1"], best, 6)
        self.assertGreater(best, f1(ROWS[VALIDATION], [p >= 0.5 for p in chances]))
        self.assertEqual(said_yes(self.predict()),
                         [p >= figures["threshold"] for p in self.chances()])

    def test_it_is_the_positive_class_whose_probability_counts(self):
        self.train("threshold=0.8", "positive=no")
        self.assertEqual([row["prediction"] == "no" for row in self.predict()],
                         [float(row["p_no"]) >= 0.8 for row in self.predict()])

    def test_one_that_is_given_replaces_the_runs(self):
        self.train(*DECIDED)
        chances = self.chances()
        for cut in (0, 0.05, chances[7], 1):
            said = [p >= cut for p in chances]
            self.assertEqual(said_yes(self.predict("--threshold", cut)), said)
            self.assertAlmostEqual(self.evaluate("--threshold", cut)["f1"],
                                   f1(ROWS[TEST], said[TEST]), 6)

    def test_the_test_rows_decide_nothing(self):
        self.train(*DECIDED)
        self.write_rows("t.csv", ROWS[:TEST.start] + [{**row, "left": "yes"} for row in ROWS[TEST]])
        self.train(*DECIDED, out="other")
        self.assertEqual(self.model(), self.model("other"))

    def test_each_head_has_its_own(self):
        self.write("a.yaml", HEADS)
        self.train()
        cut = self.evaluate()["left.threshold"]
        for given, arguments in ((cut, []), (0.7, ["--threshold", "left=0.7"]),
                                 (0.1, ["--threshold", 0.1])):
            for row in self.predict(*arguments):
                self.assertEqual(row["left.prediction"] == "yes", float(row["left.p_yes"]) >= given)
        answers = self.predict()[TEST]
        for size in ("small", "mid", "large"):
            self.assertAlmostEqual(mean(float(row["size.p_" + size]) for row in answers),
                                   mean(row["size"] == size for row in ROWS[TEST]), delta=0.04)
        self.assertGreater(mean(row["size.prediction"] == "large" for row in answers), 0.15)
        command = ["predict", "run", "--input", "t.csv", "--threshold"]
        self.refused([*command, "size=0.3"], "the head 'size' has 3 classes")
        self.refused([*command, "lef=0.3"], "did you mean 'left'")
        for word in ("1.5", "nan", "f1"):
            self.refused([*command, word], "a probability from 0 to 1")

    def test_mistakes_are_found_before_training(self):
        for overrides, phrase in [
                (["threshold=1.2"], "neither a probability nor one of 'metrics'"),
                (["threshold=precision"], "neither a probability nor one of 'metrics'"),
                (["threshold=auc"], "the same at every threshold"),
                (["threshold=f1", "split.validation=null"], "needs a validation split"),
                (["calibrate=true", "split.validation=1"], "rows of two classes"),
                (["threshold=0.3", "dataset.target=size"], "the model has 3 classes"),
                (["calibrate=true", "dataset.target=spend", "loss=mse", "metrics=[]"], "numbers"),
                (["calibration={shifts: [0, 1, 2]}"], "has 3 shifts"),
                (["calibration={shifts: [0, 1]}", "calibrate=true"], "remove one of the two"),
                (["loss.class_weights=balance"], "did you mean 'balanced'")]:
            with self.subTest(overrides):
                self.refused(["check", "a.yaml", *overrides], phrase)


class StoredDecisions(CustomerTest):
    def test_they_hold_when_a_run_is_evaluated_packed_resumed_and_reproduced(self):
        self.train(*DECIDED, "--threads", 2)
        stored = run_json(self.folder / "run")["metrics"]["test"]
        self.assertEqual({name: self.evaluate()[name] for name in stored}, stored)
        self.assert_holds()
        self.netkiln("pack", "run", "--out", "run.tar.gz")
        self.assertEqual(self.predict(run="run.tar.gz"), self.predict())
        self.train(*DECIDED, "training.steps=10", "--threads", 1, out="short")
        self.assertNotEqual(self.evaluate(run="short")["threshold"], self.evaluate()["threshold"])
        self.netkiln("resume", "short", "training.steps=150")
        self.assertEqual(self.model("short"), self.model())
        self.netkiln("report", "run", "--out", "r.html")
        self.assertIn(f"is predicted from a probability of {self.evaluate()['threshold']}",
                      (self.folder / "r.html").read_text())

    def test_an_experiment_with_weights_needs_those_of_a_calibrated_run(self):
        self.train("calibrate=true")
        self.assertEqual(self.predict("model.weights=run/model.safetensors", run="run/config.yaml"),
                         self.predict())
        self.train(out="plain")
        self.refused(["predict", "run/config.yaml", "model.weights=plain/model.safetensors",
                      "--input", "t.csv"], "asks for a calibration")

    def test_a_refit_takes_those_of_the_best_run(self):
        groups = self.sweep(*DECIDED, "optimizer.learning_rate=0.1,0.2", "--refit")
        best = "s/" + groups[0]["runs"][0]
        self.assertIn("refit", self.netkiln("evaluate", "s").stderr)
        self.assertEqual(self.evaluate(run="s")["threshold"], self.evaluate(run=best)["threshold"])
        truth = [row["chance"] for row in ROWS[TEST]]
        self.assertLess(mean(abs(p - q) for p, q in zip(self.chances("s")[TEST], truth)), 0.03)
        self.assert_holds("s")


class RowWeights(CustomerTest):
    def test_a_weight_counts_as_so_many_copies(self):
        self.write_rows("copies.csv", [row for row in ROWS for _ in range(row["w"])])
        settled = ["split={validation: null, test: null}", BALANCED, ENSEMBLE]
        self.train(*settled, "dataset.weight=w")
        self.train(*settled, "dataset.path=copies.csv", out="copies")
        self.train(*settled, out="plain")
        for run, is_same in (("copies", True), ("plain", False)):
            gap = max(abs(p - q) for p, q in zip(self.chances(), self.chances(run)))
            self.assertEqual(gap < 1e-3, is_same, gap)

    def test_the_loss_and_the_metrics_are_weighted_means(self):
        self.assertIn("weigh the rows by 'w';", self.train("dataset.weight=w").stdout)
        losses = [-math.log(float(said["p_" + row["left"]]))
                  for row, said in zip(ROWS, self.predict())][TEST]
        weights = [row["w"] for row in ROWS[TEST]]
        said = said_yes(self.predict())[TEST]
        copies = [pair for pair in zip(ROWS[TEST], said) for _ in range(pair[0]["w"])]
        self.write_rows("new.csv", ROWS[TEST])
        for figures in (self.evaluate(), self.evaluate("--input", "new.csv")):
            self.assertAlmostEqual(figures["loss"] * sum(weights),
                                   sum(w * loss for w, loss in zip(weights, losses)), 2)
            self.assertAlmostEqual(figures["f1"], f1(*zip(*copies)), 6)
        self.assertIn("but for 'f1'", self.train("dataset.weight=w", "metrics=[f1]",
                                                 "training.weighted_metrics=false",
                                                 out="plain").stdout)
        self.assertAlmostEqual(self.evaluate(run="plain")["f1"], f1(ROWS[TEST], said), 6)
        self.write_rows("new.csv", [{key: row[key] for key in row if key != "w"}
                                    for row in ROWS[TEST]])
        self.assertAlmostEqual(self.evaluate("--input", "new.csv")["loss"], mean(losses), 5)
        self.assert_holds()

    def test_the_column_is_no_feature_and_batches_that_weigh_nothing_do_no_harm(self):
        self.write_rows("t.csv", [{key: row[key] for key in ("a", "w", "left")} for row in ROWS])
        self.train("dataset.weight=w", "dataset.features=[]", "training.batch_size=1")
        self.netkiln("predict", "run", "--feed", "a=1")

    def test_bad_weights_are_refused(self):
        check = ["check", "a.yaml", "dataset.weight=w"]
        for cell, phrase in (("", "row 5, not counting a header, is missing"), (-1, "is -1"),
                             (1e30, "is 1e+30"), ("heavy", "t.csv:6")):
            self.write_rows("t.csv", [*ROWS[:4], {**ROWS[4], "w": cell}, *ROWS[5:]])
            self.refused(check, phrase)
        self.write_rows("t.csv", [{**row, "w": 0} for row in ROWS])
        self.refused(check, "is 0 in all the training rows")
        self.refused(["check", "a.yaml", "dataset.weight=wait"], "no column 'wait'")
