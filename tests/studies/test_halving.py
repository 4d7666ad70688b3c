"""netkiln sweep --halving and --budget on this machine."""

import csv
import io
import json
import os
import shutil
import signal
import statistics

from harness import PARABOLA, StudyTest, has_logged, run_bytes, run_json
from waiting import wait_until

RATE = "optimizer.learning_rate"
RATES = RATE + "=1e-4,0.001,0.003,0.01,0.03,0.1,0.2,1e6"
# Eight settings are judged after 15 and 30 of their 60 steps, where nothing is logged.
RUNGS = (15, 30)


def rates_of(groups, status):
    return {group["parameters"][RATE] for group in groups if status in group["status"]}


class Halving(StudyTest):
    def figures_at(self, steps, *arguments):
        """From ordinary runs of that length."""
        groups = self.sweep(*arguments, f"training.steps={steps}", out=f"short-{steps}")
        return {group["parameters"][RATE]: group["metrics"]["validation"]
                for group in groups if group["metrics"]}

    def test_the_better_half_goes_on_and_ends_as_it_would_alone(self):
        for metric, sign in (("loss", 1), ("r2", -1)):
            groups = self.sweep(RATES, "--seeds", 2, "--halving", "--metric", metric, out=metric)
            field = {group["parameters"][RATE] for group in groups} - {1e6}
            for step, kept in zip(RUNGS, (4, 2)):
                means = {rate: figures[metric]["mean"] for rate, figures
                         in self.figures_at(step, RATES, "--seeds", 2).items()}
                ranked = sorted(field, key=lambda rate: sign * means[rate])
                dropped = [(each["parameters"][RATE], each["dropped"]["value"])
                           for each in groups if (each["dropped"] or {}).get("step") == step]
                self.assertEqual(dropped, [(rate, means[rate]) for rate in ranked[kept:]])
                field = set(ranked[:kept])
            self.assertEqual(rates_of(groups, "completed"), field)
        for seed, run in enumerate(groups[0]["runs"]):
            self.netkiln("run", "a.yaml", f"{RATE}={groups[0]['parameters'][RATE]}", f"seed={seed}",
                         "--out", f"alone-{seed}")
            self.assertEqual(run_bytes(self.folder / "r2" / run),
                             run_bytes(self.folder / f"alone-{seed}"))

    def test_with_early_stopping_a_run_is_judged_by_its_best_weights(self):
        self.write("a.yaml", PARABOLA.replace("20 steps", "5 steps"))
        arguments = [RATE + "=0.3,0.35,0.4,0.45,0.5", "training.batch_size=2",
                     "training.early_stopping={patience: 50, every: 5 steps}"]
        dropped = [each for each in self.sweep(*arguments, "--halving") if each["dropped"]]
        self.assertEqual(len(dropped), 3)
        were_past_their_best = 0
        for group in dropped:
            step, value = group["dropped"].values()
            short = self.figures_at(step, *arguments)[group["parameters"][RATE]]
            self.assertEqual(value, short["loss"]["mean"])
            log = (self.folder / "s" / group["runs"][0] / "metrics.jsonl").read_text()
            were_past_their_best += json.loads(log.splitlines()[-1])["loss"] > value
        self.assertGreater(were_past_their_best, 0)

    def test_a_dropped_setting_shows_its_step_and_is_in_no_mean(self):
        groups = self.sweep(RATES, "--halving")
        self.assertEqual([(group["status"], bool(group["metrics"])) for group in groups],
                         [({"completed": 1}, True)] * 2 + [({"dropped": 1}, False)] * 5
                         + [({"diverged": 1}, False)])
        self.assertEqual([run_json(self.folder / "s" / group["runs"][0])["steps"]
                          for group in groups[:7]], [60, 60, 30, 30, 15, 15, 15])
        lines = self.netkiln("compare", "s").stdout.splitlines()
        value = groups[2]["dropped"]["value"]
        self.assertRegex(lines[3], f" 0 +- .* 1 dropped at step 30 +{value:.4f}")
        table = self.netkiln("compare", "s", "--format=csv").stdout
        rows = list(csv.DictReader(io.StringIO(table)))
        self.assertEqual([rows[4][key] for key in ("dropped_step", "validation.loss.mean")],
                         ["15", ""])
        self.assertIn("(dropped)", self.netkiln("plot", "s").stdout)
        self.netkiln("report", "s", "--out", "s.html")
        self.assertIn("1 dropped at step 15", (self.folder / "s.html").read_text())

    def test_fifty_settings_take_a_fifth_of_the_steps(self):
        self.sweep(RATE + "={log_uniform: [1e-3, 0.1]}", "training.steps=160", "--trials", 50,
                   "--halving")
        steps = [run_json(run)["steps"] for run in self.runs()]
        self.assertEqual([steps.count(10 * 2 ** rung) for rung in range(5)], [25, 12, 6, 3, 4])
        self.assertAlmostEqual(statistics.mean(steps) / 160, 0.2, places=2)

    def test_the_result_does_not_depend_on_what_the_folder_held(self):
        fresh = self.sweep(RATES, "--halving", out="fresh")
        self.sweep(RATE + "=0.001,0.01,0.03,1e6", "--halving")
        self.sweep(RATES, "--halving")
        self.sweep(RATES, out="full")
        self.sweep(RATES, "--halving", out="full")
        for out in ("s", "full"):
            for name in ("0.01_", "0.1_"):
                [ours], [theirs] = (self.folder.glob(f"{each}/trials/*-{name}*.rungs.jsonl")
                                    for each in (out, "fresh"))
                self.assertEqual(ours.read_text().splitlines()[0],
                                 theirs.read_text().splitlines()[0])
            self.assertEqual(self.record(out)["groups"][0], fresh[0])
        self.sweep(RATES, out="fresh")
        self.assert_same_sweeps("fresh", "full")

    def test_any_jobs_kills_and_budgets_give_the_same_groups_and_bytes(self):
        self.make_slow(0.3)
        arguments = [RATE + "=0.001,0.003,0.01,0.03,0.1", "--halving", "--refit"]
        self.sweep(*arguments, "--jobs", 1, out="whole")
        self.sweep(*arguments, "--jobs", 3, out="three")
        self.assert_same_sweeps("whole", "three")

        def rungs_reached():
            files = self.folder.glob("killed/trials/*.rungs.jsonl")
            return sum(len(file.read_text().splitlines()) for file in files)

        for moment in (lambda: any(map(has_logged, self.runs("killed"))),
                       lambda: rungs_reached() >= 3, lambda: rungs_reached() >= 6,
                       lambda: rungs_reached() >= 8,
                       lambda: any(self.folder.glob("killed/refit/[!.]*"))):
            sweep = self.start("sweep", "a.yaml", *arguments, "--out", "killed")
            wait_until(moment)
            os.killpg(sweep.pid, signal.SIGKILL)
            sweep.wait()
        self.sweep(*arguments, out="killed")
        self.assert_same_sweeps("whole", "killed")

        commands = 0
        while commands == 0 or not self.record("spent")["finished"]:
            done = self.netkiln("sweep", "a.yaml", *arguments, "--budget=0.01s", "--out", "spent")
            self.assertEqual("budget is spent" in done.stderr, not self.record("spent")["finished"])
            commands += 1
        self.assertGreater(commands, 3)
        self.assert_same_sweeps("whole", "spent")

    def test_a_run_that_was_killed_before_its_figures_were_written_is_not_trained_further(self):
        self.sweep(RATES, "--halving", out="whole")
        shutil.copytree(self.folder / "whole", self.folder / "s")
        [figures] = self.folder.glob("s/trials/*-0.001_*.rungs.jsonl")
        figures.unlink()
        self.assertIn("1 of 8 runs", self.netkiln("sweep", "a.yaml", RATES, "--halving",
                                                  "--out", "s").stderr)
        self.assert_same_sweeps("whole", "s")

    def test_a_failed_run_holds_up_its_round(self):
        self.sweep(RATES, "--halving", "--budget", "0.001s")
        broken = self.folder / "s/runs" / self.record()["trials"][1]["name"]
        shutil.rmtree(broken, ignore_errors=True)
        for figures in self.folder.glob(f"s/trials/{broken.name}.rungs.jsonl"):
            figures.unlink()
        broken.write_text("in the way")
        groups = self.sweep(RATES, "--halving", status=1)
        self.assertEqual([len(rates_of(groups, each)) for each in ("failed", "paused", "dropped")],
                         [1, 6, 0])
        broken.unlink()
        self.assertEqual(self.sweep(RATES, "--halving"), self.sweep(RATES, "--halving", out="new"))

    def test_bad_input(self):
        for arguments, phrase in ((["split.validation=0", "--halving"], "needs a validation split"),
                                  (["--halving", "--metric", "train.loss"], "validation split"),
                                  (["split.validation=0", "--refit"], "there are none"),
                                  *((["--budget=" + time], "90s, 10m")
                                    for time in ("10", "0s", "-1m", "m", "5 epochs", "9999d"))):
            self.refused(["sweep", "a.yaml", RATES, *arguments, "--out", "s"], phrase)
            self.assertFalse((self.folder / "s").exists())
        self.assertIn("none to drop", self.netkiln("sweep", "a.yaml", "--halving", "--budget",
                                                   "1 H 30 min", "--out", "s").stderr)
