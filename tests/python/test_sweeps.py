"""`sweep` against `netkiln sweep`."""

import json
import os
import pathlib

from harness import QUADRATIC, PackageTest, netkiln, run_bytes, shop, small_experiment

RATES = {"optimizer.learning_rate": [0.0001, 0.02]}


def runs_of(sweep):
    return sorted(pathlib.Path(sweep).glob("runs/[!.]*"))


class Sweeps(PackageTest):
    def test_a_sweep_has_the_results_of_the_command_line(self):
        pathlib.Path("a.yaml").write_text(f"extends: [{QUADRATIC}]\nsplit: {{validation: 0.2}}\n")
        printed = self.program("sweep", "a.yaml", "optimizer.learning_rate=0.0001,0.02",
                               "--seeds", 2, "--out", "theirs").stdout
        study = netkiln.sweep("a.yaml", RATES, seeds=2, out="ours")
        self.assertEqual(str(study).replace("ours", "theirs"), printed)
        record = json.loads(pathlib.Path("theirs/sweep.json").read_text())
        self.assertEqual(study.groups, record["groups"])
        self.assertEqual(list(map(run_bytes, runs_of("ours"))),
                         list(map(run_bytes, runs_of("theirs"))))
        self.assertEqual(list(study.table["optimizer.learning_rate"]), [0.02, 0.0001])
        self.assertIn(study.best.path, runs_of(study.path))
        self.assertIn("[4/4]", self.shown.getvalue())

    def test_a_sweep_keeps_one_copy_of_data_from_memory_and_goes_on(self):
        def sweep(seeds):
            return netkiln.sweep(small_experiment(target="sold"), RATES, data=shop(), seeds=seeds,
                                 overrides={"training.epochs": 4}, refit=True, out="s")

        sweep(1)
        self.assertEqual(list(sweep(2).table.completed), [2, 2])
        self.assertIn("2 of 5 runs to train", self.shown.getvalue())
        self.assertEqual(netkiln.load("s").explain().column[0], "price")
        os.rename("s", "moved")
        self.assertEqual(len(list(pathlib.Path("moved").rglob("data*.safetensors"))), 1)
        self.assertNotIn("not checked", self.program("verify", "moved").stdout)
        self.program("pack", "moved", "--out", "bare.tar.gz")
        self.assertIn("not checked", self.program("verify", "bare.tar.gz").stdout)
        self.program("pack", "moved", "--out", "whole.tar.gz", "--with-data")
        self.assertIn("identical", self.program("reproduce", "whole.tar.gz").stdout)
        self.assertEqual(len(netkiln.load("whole.tar.gz").predict(shop())), 200)

    def test_a_range_is_drawn_from(self):
        study = netkiln.sweep(QUADRATIC, {"optimizer.learning_rate": {"log_uniform": [1e-3, 1e-2]}},
                              overrides={"training.steps": 10}, trials=3)
        self.assertEqual(study.table["optimizer.learning_rate"].between(1e-3, 1e-2).sum(), 3)

    def test_a_bad_setting_makes_no_folder(self):
        with self.refused("learning_rate", "-1"):
            netkiln.sweep(small_experiment(target="sold"), {"optimizer.learning_rate": [0.1, -1]},
                          data=shop())
        self.assertEqual(os.listdir(), [])
