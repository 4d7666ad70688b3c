"""netkiln sweep --slurm, on the cluster that local_cluster.sh starts."""

from cluster import ClusterTest, queue, slurm
from harness import PARABOLA, has_logged, run_json
from waiting import wait_until


class Slurm(ClusterTest):
    def test_more_runs_than_an_array_holds_from_an_odd_folder(self):
        odd = "it's \"a\" `touch ran` $(touch ran) 100%j"
        arguments = ["optimizer.learning_rate=0.01,0.1,1e6", "--seeds", 2]
        self.sweep(*arguments, out="here")
        self.sweep(*arguments, "--slurm", "--wait", out=odd)
        self.assert_same_sweeps("here", odd)
        self.assertEqual(len(list((self.folder / odd).glob("slurm/*.sh"))), 2)
        self.assertEqual(len(list((self.folder / odd).glob("slurm/*.log"))), 6)
        self.assertFalse((self.folder / "ran").exists())

    def test_variants_may_be_named_like_options_or_hidden_files(self):
        self.write("a.yaml", PARABOLA + "sweep: {variants: {-momentum: {}, "
                                        ".5 momentum: {optimizer.momentum: 0.5}}}")
        self.assertEqual([group["status"] for group in self.sweep("--slurm", "--wait")],
                         [{"completed": 1}] * 2)

    def test_options_pass_through_and_nothing_is_queued_twice(self):
        arguments = ["--slurm", "--partition", "short", "--time", "7:00", "--mem", "900M",
                     "--sbatch=--hold", "--sbatch=--comment=a b"]
        for seeds, queued in ((2, 2), (2, 2), (3, 3)):
            self.sweep(*arguments, "--seeds", seeds, out="back\\slash")
            self.assertEqual(queue("%P %l %m %k"), ["short 7:00 900M a b"] * queued)
        slurm("scontrol", "release", ",".join(set(queue("%F"))))
        wait_until(lambda: not queue())
        self.assertEqual(self.record("back\\slash")["groups"][0]["status"], {"completed": 3})
        self.sweep(*arguments, "--seeds", 3, out="back\\slash")
        self.assertEqual(queue(), [])

    def test_jobs_limits_every_array_and_makes_them_take_turns(self):
        self.sweep("--slurm", "--seeds", 5, "--jobs", 1, "--sbatch=--hold")
        jobs = slurm("scontrol", "show", "jobs", "--oneliner").splitlines()
        held = [job for job in jobs if "JobState=PENDING" in job]
        self.assertEqual([("ArrayTaskThrottle=1" in job, "afterany" in job) for job in held],
                         [(True, False), (True, True)])

    def test_a_refused_job_gives_slurms_message_and_can_be_submitted_again(self):
        self.refused(["sweep", "a.yaml", "--slurm", "--partition", "absent", "--out", "s"],
                     "invalid partition specified: absent")
        self.assertEqual(self.sweep("--slurm", "--wait")[0]["status"], {"completed": 1})

    def test_cancelled_and_requeued_tasks_end_with_the_same_bytes(self):
        self.make_slow(2)
        self.sweep("--seeds", 2, out="whole")
        self.sweep("--seeds", 2, "--slurm")
        [job] = set(queue("%F"))
        actions = {"seed-0": ("scancel", f"{job}_0"), "seed-1": ("scontrol", "requeue", f"{job}_1")}

        def act_on_running_tasks():
            for run in filter(has_logged, self.runs()):
                if action := actions.pop(run.name.split("_")[0], None):
                    slurm(*action)
            return not actions

        wait_until(act_on_running_tasks)
        wait_until(lambda: run_json(self.runs()[0])["status"] != "running")
        self.assertEqual(run_json(self.runs()[0])["status"], "interrupted")
        self.sweep("--seeds", 2, "--slurm", "--wait")
        self.assert_same_sweeps("s", "whole")
        for run in self.runs():
            self.assertGreater(run_json(run)["provenance"]["resumes"][-1]["step"], 0)


class Halving(ClusterTest):
    ARGUMENTS = ["optimizer.learning_rate=0.001,0.01,0.03,0.1,1e6", "--halving", "--refit"]

    def test_all_rounds_are_submitted_once_and_end_as_they_do_here(self):
        self.sweep(*self.ARGUMENTS, out="here")
        for _ in range(2):
            self.sweep(*self.ARGUMENTS, "--slurm", "--sbatch=--hold")
            self.assertEqual(len(queue()), 5 + 3 + 2 + 1)
        slurm("scontrol", "release", ",".join(set(queue("%F"))))
        wait_until(lambda: not queue())
        self.assert_same_sweeps("here", "s")

    def test_a_spent_budget_and_a_lost_task_change_nothing(self):
        self.make_slow(0.3)
        self.sweep(*self.ARGUMENTS, out="here")
        self.sweep(*self.ARGUMENTS, "--slurm", "--wait", "--budget", "2s")
        self.assertFalse(self.record()["finished"])
        self.assertNotIn("PENDING", queue("%T"))
        self.sweep(*self.ARGUMENTS, "--slurm", "--sbatch=--hold")
        held = [each.split()[1] for each in queue("%T %i") if each.startswith("PENDING")]
        slurm("scancel", min(held, key=lambda task: int(task.split("_")[0])))
        self.sweep(*self.ARGUMENTS, "--slurm", "--sbatch=--hold")
        slurm("scontrol", "release", ",".join(set(queue("%F"))))
        self.sweep(*self.ARGUMENTS, "--slurm", "--wait")
        self.assert_same_sweeps("here", "s")
