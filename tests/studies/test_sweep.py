"""netkiln sweep on this machine."""

import json
import math
import os
import pathlib
import shutil
import signal
import statistics

from harness import (NO_PROGRAMS, PARABOLA, SOURCE, StudyTest, has_logged, quoted_values, run_bytes,
                     run_json)
from waiting import wait_until

RATE = "optimizer.learning_rate"


def values_of(groups, key=RATE):
    return sorted(group["parameters"][key] for group in groups)


class Grids(StudyTest):
    def test_a_run_has_the_bytes_of_the_same_run_alone_at_any_jobs(self):
        for jobs in (1, 3):
            groups = self.sweep(RATE + "=0.01,0.1", "--seeds", 2, "--jobs", jobs, out=f"j{jobs}")
        self.assert_same_sweeps("j1", "j3")
        for group in groups:
            for seed, run in enumerate(group["runs"]):
                rate = group["parameters"][RATE]
                alone = self.folder / f"alone-{rate}-{seed}"
                self.netkiln("run", "a.yaml", f"{RATE}={rate}", f"seed={seed}", "--out", alone)
                self.assertEqual(run_bytes(self.folder / "j3" / run), run_bytes(alone))

    def test_groups_hold_each_combination_best_first(self):
        groups = self.sweep(RATE + "=1e-3,0.1", "model.layers.hidden.units=2,4,8", "--seeds", 3)
        self.assertEqual(sorted(tuple(group["parameters"].values()) for group in groups),
                         [(rate, units) for rate in (0.001, 0.1) for units in (2, 4, 8)])
        means = []
        for group in groups:
            losses = [run_json(self.folder / "s" / run)["metrics"]["validation"]["loss"]
                      for run in group["runs"]]
            summary = group["metrics"]["validation"]["loss"]
            self.assertEqual(summary["n"], 3)
            self.assertAlmostEqual(summary["mean"], statistics.mean(losses), 12)
            self.assertAlmostEqual(summary["std"], statistics.stdev(losses), 12)
            means.append(summary["mean"])
        self.assertEqual(means, sorted(means))

    def test_the_command_line_wins_over_the_section(self):
        self.write("a.yaml", PARABOLA + f"""sweep:
  parameters: {{{RATE}: [0.1, 0.2], optimizer: [sgd, {{type: adam, beta1: 0.5}}]}}
  seeds: 2
  metric: validation.r2
""")
        groups = self.sweep(RATE + "=0.01")
        self.assertEqual([len(group["runs"]) for group in groups], [2, 2])
        self.assertEqual(values_of(groups), [0.01, 0.01])
        first, second = (group["metrics"]["validation"]["r2"]["mean"] for group in groups)
        self.assertGreater(first, second)
        self.assertNotIn("sweep", (self.runs()[0] / "config.yaml").read_text())

    def test_seeds_and_folds_are_repeats_of_one_setting(self):
        [group] = self.sweep("seed=4,9", "--folds", 3)
        self.assertEqual(group["metrics"]["validation"]["loss"]["n"], 6)
        self.assertEqual(sorted((each["seed"], each["fold"]) for each in self.record()["trials"]),
                         [(seed, fold) for seed in (4, 9) for fold in range(3)])
        self.assertEqual(len({run_bytes(run)[1] for run in self.runs()}), 6)

    def test_equal_values_run_once(self):
        self.assertEqual(len(self.sweep(RATE + "=0.1,1e-1,0.10")), 1)

    def test_random_draws_are_in_range_seeded_and_extendable(self):
        space = [RATE + "={log_uniform: [1e-5, 0.1]}", "optimizer.momentum={uniform: [0.2, 0.4]}",
                 "model.layers.hidden.units={integer: [2, 4]}", "training.shuffle=true,false"]
        few = self.sweep(*space, "--trials", 3, out="few")
        many = self.sweep(*space, "--trials", 40)
        self.assertEqual(len(many), 40)
        self.assertLess(set(values_of(few)), set(values_of(many)))
        exponents = [math.log10(rate) for rate in values_of(many)]
        self.assertTrue(-5 <= exponents[0] and exponents[-1] <= -1)
        self.assertAlmostEqual(statistics.median(exponents), -3, delta=1)
        self.assertTrue(all(0.2 <= each <= 0.4 for each in values_of(many, "optimizer.momentum")))
        self.assertEqual(set(values_of(many, "model.layers.hidden.units")), {2, 3, 4})
        self.assertEqual(set(values_of(many, "training.shuffle")), {False, True})
        self.write("a.yaml", PARABOLA + "seed: 1\n")
        self.assertNotEqual(values_of(self.sweep(*space, "--trials", 3, out="other")),
                            values_of(few))

    def test_random_draws_do_not_repeat(self):
        units = "model.layers.hidden.units"
        space = units + "={integer: [1, 6]}"
        self.assertEqual(values_of(self.sweep(space, "--trials", 6), units), [1, 2, 3, 4, 5, 6])
        self.assertIn("only 6 of the 9",
                      self.netkiln("sweep", "a.yaml", space, "--trials", 9, "--out", "s").stderr)

    def test_a_folder_that_cannot_be_made_is_bad_input(self):
        self.refused(["sweep", "a.yaml", "--out", "a.yaml/s"], "cannot make a.yaml/s")

    def test_odd_values_get_safe_folders_and_stay_intact(self):
        paths = ["in/a b.csv", "in/it's \"c\",d.csv"]
        (self.folder / "in").mkdir()
        for shift, path in enumerate(paths):
            self.write(path, "x,y\n" + "".join(f"{x},{x * x + shift}\n" for x in range(60)))
        groups = self.sweep("dataset={type: csv, target: y}", quoted_values("dataset.path", paths))
        self.assertEqual(values_of(groups, "dataset.path"), paths)
        for run in self.runs():
            self.assertRegex(run.name, r"^\w[\w.-]+$")

    def test_losses_that_differ_are_not_ranked_by_loss(self):
        self.sweep("loss=mse,huber")
        self.assertEqual(self.record()["metric"], "validation.rmse")
        self.sweep("loss=huber", "loss.delta=0.1,1", out="options")
        self.assertEqual(self.record("options")["metric"], "validation.rmse")
        self.assertIn("Ranked by validation.rmse", self.netkiln("compare", *self.runs()).stdout)
        self.refused(["compare", "s", "--metric", "loss"], "differ in their loss")

    def test_the_rest_finish_when_one_diverges(self):
        done = self.netkiln("sweep", "a.yaml", RATE + "=1e6,0.1", "--out", "s")
        self.assertRegex(done.stdout, "1000000 .* 1 diverged")
        self.assertEqual([group["status"] for group in self.record()["groups"]],
                         [{"completed": 1}, {"diverged": 1}])
        self.sweep(RATE + "=1e6", out="all", status=3)

    def test_the_studies_that_ship_can_be_planned(self):
        for name, runs in (("learning_rate_study", 25), ("optimizer_study", 15)):
            self.refused(["sweep", SOURCE / f"experiments/{name}.yaml", "dataset=fashion_mnist",
                          "--slurm", "--out", name], "sbatch", env=NO_PROGRAMS)
            self.assertEqual(len(self.record(name)["trials"]), runs)


class Again(StudyTest):
    def test_only_what_is_missing_is_trained(self):
        self.sweep(RATE + "=0.1")
        [first] = self.runs()
        before = (first / "run.json").read_bytes()
        self.sweep(RATE + "=0.1,0.01", "--seeds", 2)
        groups = self.sweep(RATE + "=0.03")
        self.assertEqual(values_of(groups), [0.01, 0.03, 0.1])
        self.assertEqual(len(self.runs()), 5)
        self.assertEqual((first / "run.json").read_bytes(), before)

    def test_a_changed_experiment_or_data_file_is_never_reused(self):
        table = "dataset={type: csv, path: t.csv, target: y}"
        seen = set()
        for power, units, steps in ((2, 8, 60), (3, 8, 60), (3, 9, 60), (3, 9, 40)):
            self.write("t.csv", "x,y\n" + "".join(f"{x},{x ** power}\n" for x in range(60)))
            self.write("a.yaml", PARABOLA.replace("units: 8", f"units: {units}"))
            groups = self.sweep(table, f"training.steps={steps}", RATE + "=0.01,0.1")
            runs = {run for group in groups for run in group["runs"]}
            self.assertEqual((len(runs), runs & seen), (2, set()))
            seen |= runs
        self.assertEqual(len(self.runs()), 8)

    def test_a_moved_sweep_goes_on(self):
        groups = self.sweep(RATE + "=0.01,0.1")
        shutil.move(self.folder / "s", self.folder / "moved")
        shutil.rmtree(self.runs("moved")[0])
        self.assertEqual(self.sweep(RATE + "=0.01,0.1", out="moved"), groups)

    def test_a_run_that_was_lengthened_is_not_counted(self):
        self.sweep("--seeds", 2)
        longer, other = self.runs()
        self.netkiln("resume", longer, "training.steps=800")
        [group] = json.loads(self.netkiln("compare", "s", "--json").stdout)["groups"]
        self.assertEqual(group["status"], {"altered": 1, "completed": 1})
        self.assertEqual(group["metrics"]["validation"]["loss"]["mean"],
                         run_json(other)["metrics"]["validation"]["loss"])
        self.assertRegex(self.netkiln("compare", "s").stdout, "(?s)1 altered.*another length")
        self.assertNotIn("800", self.netkiln("plot", "s").stdout)
        self.netkiln("report", "s", "--out", "s.html")
        both = json.loads(self.netkiln("compare", "s", longer, "--json").stdout)["groups"]
        self.assertCountEqual([(each["parameters"], len(each["runs"])) for each in both],
                              [({"training.steps": 60}, 1), ({"training.steps": 800}, 1)])
        self.refused(["sweep", "a.yaml", "--out", "s"], "another length")

    def test_a_stopped_sweep_ends_as_an_unbroken_one(self):
        self.make_slow(0.4)
        arguments = [RATE + "=0.01,0.1", "--jobs", "1"]
        self.sweep(*arguments, out="whole")
        for out, stop, status in (("killed", lambda pid: os.killpg(pid, signal.SIGKILL), -9),
                                  ("orphaned", lambda pid: os.kill(pid, signal.SIGKILL), -9),
                                  ("ctrl-c", lambda pid: os.killpg(pid, signal.SIGINT), 130),
                                  ("ended", lambda pid: os.kill(pid, signal.SIGTERM), 143)):
            with self.subTest(out):
                sweep = self.start("sweep", "a.yaml", *arguments, "--out", out)
                wait_until(lambda: any(map(has_logged, self.runs(out))))
                stop(sweep.pid)
                self.assertEqual(sweep.wait(), status)
                self.assertNotEqual(self.record(out)["groups"], self.record("whole")["groups"])
                self.sweep(*arguments, out=out)
                self.assert_same_sweeps(out, "whole")

    def test_a_crash_fails_one_run_which_the_next_command_finishes(self):
        self.make_slow(0.5)
        sweep = self.start("sweep", "a.yaml", "--seeds", "2", "--jobs", "1", "--out", "s")
        wait_until(lambda: any(map(has_logged, self.runs())))
        [worker] = "".join(path.read_text() for path in
                           pathlib.Path(f"/proc/{sweep.pid}/task").glob("*/children")).split()
        os.kill(int(worker), signal.SIGSTOP)
        self.refused(["sweep", "a.yaml", "--out", "s"], "another sweep")
        os.kill(int(worker), signal.SIGKILL)
        self.assertEqual(sweep.wait(), 1)
        self.assertEqual(self.record()["groups"][0]["status"], {"completed": 1, "failed": 1})
        self.assertIn("1 failed", self.netkiln("compare", "s").stdout)
        self.assertEqual(self.sweep("--seeds", 2)[0]["status"], {"completed": 2})


class BadInput(StudyTest):
    def test_mistakes_are_found_before_any_folder_exists(self):
        hundred = ",".join(str(each) for each in range(1, 101))
        for arguments, *phrases in (
                ([RATE + "=0.1,-1"], "learning_rate", "^"),
                (["optimizer.learning_rat=0.1,0.2"], "did you mean 'learning_rate'"),
                (["model.layers.output.units=1,3"], "with {model.layers.output.units: 3}"),
                ([RATE], "no value"),
                ([RATE + "=0.1", RATE + "=0.2"], "twice"),
                ([RATE + "={uniform: [0, 1]}"], "--trials"),
                ([RATE + "={uniform: [1, 0]}", "--trials", 2], "empty"),
                ([RATE + "={log_uniform: [0, 1]}", "--trials", 2], "above 0"),
                (["sweep.method=random"], "number of trials"),
                (["--metric", "test.loss"], "test metric"),
                (["--metric", "validation.rsme"], "did you mean 'rmse'"),
                (["loss=mse,mae", "--metric", "validation.loss"], "differ in their loss"),
                (["loss=mse,mae", "metrics=[]"], "no other metric"),
                (["seed=" + hundred, "training.steps=" + hundred, "--seeds", 3],
                 "30,000", "10,000"),
                (["--folds", 200, "training.steps=" + hundred], "20,000"),
                (["--wait"], "--slurm"),
                (["--slurm", "--sbatch=--array=1-2"], "by itself"),
                (["--slurm", "--sbatch", "job.sh"], "not a whole option")):
            with self.subTest(arguments[0][:40]):
                self.refused(["sweep", "a.yaml", *arguments, "--out", "s"], *phrases)
                self.assertFalse((self.folder / "s").exists())

    def test_a_mistake_in_the_section_shows_its_place_once(self):
        self.write("a.yaml", PARABOLA + f"sweep:\n  parameters:\n    {RATE}: [0.1, fast]\n")
        message = self.refused(["sweep", "a.yaml", "seed=1,2,3"], "a.yaml:14:36")
        self.assertEqual(message.count("error"), 1)

    def test_a_folder_that_holds_something_else_is_left_alone(self):
        self.refused(["sweep", "a.yaml", "--out", "."], "not a sweep's folder")
        self.assertEqual(os.listdir(self.folder), ["a.yaml"])

    def test_a_damaged_record_is_named_and_can_be_made_again(self):
        groups = self.sweep()
        self.write("s/sweep.json", '{"format": 1, "tri')
        self.refused(["sweep", "a.yaml", "--out", "s"], "s/sweep.json", "delete it")
        os.remove(self.folder / "s/sweep.json")
        self.assertEqual(self.sweep(), groups)

    def test_without_sbatch_the_sweep_stays_ready(self):
        self.refused(["sweep", "a.yaml", "--slurm", "--out", "s"], "sbatch", "login node",
                     env=NO_PROGRAMS)
        self.assertEqual(self.record()["groups"][0]["status"], {"pending": 1})
        self.assertEqual(self.sweep()[0]["status"], {"completed": 1})
