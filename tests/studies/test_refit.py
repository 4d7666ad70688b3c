"""netkiln sweep --refit, and a sweep's folder in place of its best run."""

import array
import json
import math
import os
import struct
import zipfile

from harness import PARABOLA, StudyTest, run_bytes, run_json

RATE = "optimizer.learning_rate"
IN_EPOCHS = PARABOLA.replace("steps: 60", "epochs: 40").replace("20 steps", "1 epoch")


def logged(run, split, name):
    records = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [each[name] for each in records if each["split"] == split]


def npy(values):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({len(values)}, 1), }}\n"
    return (b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode()
            + array.array("f", values).tobytes())


class Refit(StudyTest):
    def refit(self, *arguments, out="s"):
        """Returns the best run and its refit."""
        self.sweep(*arguments, "--refit", out=out)
        record = self.record(out)
        return self.folder / out / record["best"], self.folder / out / record["refit"]["run"]

    def test_it_adds_the_validation_rows_and_keeps_the_test_rows(self):
        for number, split in enumerate(([], ["--folds", 4])):
            best, refit = self.refit(RATE + "=0.001,0.1", "--seeds", 2, *split, out=f"s{number}")
            rows = {name: each["rows"] for name, each in run_json(refit)["metrics"].items()}
            self.assertEqual(rows, {"train": 48, "test": 12})
            # The test rows' variance is their squared error over 1 - R², whatever the model.
            first, second = (each["rmse"] ** 2 / (1 - each["r2"]) for each in
                             (run_json(run)["metrics"]["test"] for run in (best, refit)))
            self.assertAlmostEqual(first / second, 1, 4)
            self.assertEqual(run_json(refit)["steps"], 60)
        self.assertIn(f"test.rmse {run_json(refit)['metrics']['test']['rmse']:#.4g}",
                      self.netkiln("compare", "s1").stdout)
        self.assertTrue(self.netkiln("reproduce", refit).stdout.endswith("identical\n"))

    def test_its_loss_is_left_out_if_the_targets_scale_has_changed(self):
        self.refit(out="plain")
        self.assertRegex(self.netkiln("compare", "plain").stdout, "refitted .* has test.loss ")
        self.write("t.csv", "x,y\n" + "".join(f"{x},{x * x}\n" for x in range(60)))
        self.refit("dataset={type: csv, path: t.csv, target: y}")
        self.assertRegex(self.netkiln("compare", "s").stdout,
                         "refitted .* has test.rmse .*\nIts loss is left out")

    def test_after_early_stopping_it_trains_as_long_on_the_same_schedule(self):
        self.write("a.yaml", IN_EPOCHS)
        stopping = "training.early_stopping={patience: 2}"
        best, refit = self.refit(RATE + "=0.5", "schedule=cosine", stopping)
        epochs = run_json(best)["saved_step"] // 3
        self.assertLess(epochs, 38)
        self.assertEqual((run_json(refit)["steps"], run_json(refit)["steps_per_epoch"]),
                         (4 * epochs, 4))
        self.assertAlmostEqual(logged(refit, "train", "learning_rate")[-1],
                               0.25 * (1 + math.cos(math.pi * (4 * epochs - 1) / 160)), 6)
        best, refit = self.refit(RATE + "=0.5", "training.steps=120", stopping, out="steps")
        self.assertLess(run_json(best)["saved_step"], 120)
        self.assertEqual(run_json(refit)["steps"], run_json(best)["saved_step"])

    def test_it_cuts_the_rate_where_the_best_runs_validation_rows_did(self):
        self.write("a.yaml", IN_EPOCHS)
        plateau = [RATE + "=0.4", "schedule={type: plateau, patience: 1, factor: 0.5}"]
        best, refit = self.refit(*plateau)
        rates = logged(best, "train", "learning_rate")
        self.assertGreater(len(set(rates)), 2)
        self.assertEqual(logged(refit, "train", "learning_rate"), rates)
        _, unlogged = self.refit(*plateau, "logging.evaluate_every=7 epochs", out="unlogged")
        self.assertEqual(run_bytes(unlogged), run_bytes(refit))

    def test_a_datasets_own_validation_set_is_trained_on(self):
        for name, sets in (("apart", {"train": range(30), "val": range(30, 40)}),
                           ("joined", {"train": range(40)})):
            with zipfile.ZipFile(self.folder / f"{name}.npz", "w") as arrays:
                for split, rows in {**sets, "test": range(40, 45)}.items():
                    arrays.writestr(f"x_{split}.npy", npy([math.sin(row) for row in rows]))
                    arrays.writestr(f"y_{split}.npy", npy([math.sin(row) ** 3 for row in rows]))
        _, refit = self.refit("dataset={type: npz, path: apart.npz}", "split=null")
        self.netkiln("run", "a.yaml", "dataset={type: npz, path: joined.npz}", "split=null",
                     "--out", "joined")
        self.assertEqual(run_bytes(refit), run_bytes(self.folder / "joined"))

    def test_it_is_made_once_and_again_for_a_new_best_run(self):
        _, first = self.refit(RATE + "=0.001,0.01")
        before = (first / "run.json").read_bytes()
        self.assertEqual(self.refit(RATE + "=0.001,0.01")[1], first)
        self.assertNotEqual(self.refit(RATE + "=0.1")[1], first)
        self.assertEqual((first / "run.json").read_bytes(), before)


class BestRun(StudyTest):
    def answers(self, path):
        self.netkiln("export", path, "--out", "m.onnx")
        return (self.netkiln("predict", path, "--feed", "input=0.5").stdout,
                self.netkiln("evaluate", path).stdout, (self.folder / "m.onnx").read_bytes())

    def test_a_sweep_stands_for_its_best_run_or_its_refit(self):
        arguments = [RATE + "=0.001,0.1,1e6", "--seeds", 3, "--metric", "r2"]
        runs = [self.folder / "s" / run for run in self.sweep(*arguments)[0]["runs"]]
        best = max(runs, key=lambda run: run_json(run)["metrics"]["validation"]["r2"])
        self.assertEqual(self.folder / "s" / self.record()["best"], best)
        self.netkiln("pack", "s", "--out", "s.tar.gz")
        for path in ("s", "s.tar.gz"):
            self.assertEqual(self.answers(path), self.answers(best))
        self.assertIn(best.name, self.netkiln("evaluate", "s").stderr)
        self.sweep(*arguments, "--refit")
        self.assertEqual(self.answers("s"), self.answers("s/" + self.record()["refit"]["run"]))
        self.assertNotEqual(self.answers("s"), self.answers(best))

    def test_the_kept_weights_of_a_diverged_run_come_with_a_warning(self):
        self.netkiln("run", "a.yaml", "schedule={type: exponential, factor: 1.2, every: 1 step}",
                     "training.early_stopping={every: 2 steps, patience: 50}", "--out", "r",
                     status=3)
        step = run_json(self.folder / "r")["saved_step"]
        for command in (["evaluate", "r"], ["predict", "r", "--feed", "input=0.5"],
                        ["export", "r", "--out", "m.onnx"]):
            self.assertRegex(self.netkiln(*command).stderr,
                             f"warning: the run 'r' diverged .* those of step {step}\n")

    def test_a_sweep_with_no_best_run_says_why(self):
        self.sweep(RATE + "=0.01,0.1", "split.validation=0", out="unranked")
        self.refused(["evaluate", "unranked"], "not ranked")
        self.sweep(RATE + "=1e6", out="diverged", status=3)
        self.refused(["evaluate", "diverged"], "no setting has completed")
        self.sweep()
        self.refused(["resume", "s"], "is a sweep")
        self.assertNotIn(".lock", os.listdir(self.folder / "s"))
        self.netkiln("resume", self.runs()[0], "training.steps=80")
        self.refused(["evaluate", "s"], "another length")
        self.write("s/sweep.json", "{}")
        self.refused(["evaluate", "s"], "s/sweep.json")
