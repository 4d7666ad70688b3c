"""netkiln run --slurm, on the cluster that local_cluster.sh starts."""

import os
import shlex
import shutil
import subprocess
import unittest

from cluster import ClusterTest, queue, slurm
from harness import PROGRAM, run_bytes, run_json
from waiting import wait_until
from team import write_models

LOOPBACK = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}


class SlurmRun(ClusterTest):
    @unittest.skipUnless(shutil.which("mpirun"), "it needs openmpi-bin")
    def test_a_requeued_job_of_two_processes_ends_with_the_same_bytes(self):
        write_models(self.folder)
        run = ["run", "transformer.yaml", "training.steps=80", "logging.evaluate_every=40 steps",
               "logging.checkpoint_every=5 steps"]
        self.netkiln(*run, "--out", "alone")
        shared = self.folder / "it's 100%j $(touch ran)"
        self.netkiln(*run, "--out", shared, "--slurm", "--nodes", 1, "--sbatch=--ntasks-per-node=2",
                     env={**os.environ, **LOOPBACK})
        self.write("transformer.yaml", "edited while the job waits")
        [job] = queue()
        wait_until(lambda: run_json(shared)["steps"] > 0)
        slurm("scontrol", "requeue", job)
        wait_until(lambda: queue("%T") == ["PENDING"])
        self.assertEqual(run_json(shared)["status"], "interrupted")
        slurm("scontrol", "update", f"JobId={job}", "StartTime=now")
        wait_until(lambda: not queue())
        self.assertEqual(run_bytes(shared), run_bytes(self.folder / "alone"))
        sessions = run_json(shared)["provenance"]["resumes"]
        self.assertEqual([session["processes"] for session in sessions], [2, 2])
        self.assertGreater(sessions[1]["step"], 0)
        self.assertIn("completed after", (self.folder / f"{shared.name}.log").read_text())
        self.netkiln("verify", shared)

    def test_a_run_typed_in_one_of_two_tasks_is_told_the_remedy(self):
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        run = f"{shlex.quote(PROGRAM)} run a.yaml --out r"
        os.write(ours, f"{run} 2>told; {run} --alone --quiet >/dev/null; exit\n".encode())
        subprocess.run(["srun", "--mpi=pmix", "-n2", "--pty", "bash", "--norc"], cwd=self.folder,
                       stdin=theirs, stdout=theirs, stderr=theirs, timeout=120, check=True)
        self.assertRegex((self.folder / "told").read_text(), "one of .* 2 tasks.*\n.*--alone")
        self.assertEqual(run_json(self.folder / "r")["status"], "completed")

    def test_a_whole_node_comes_with_its_memory(self):
        for out, more in ("a", []), ("b", ["--mem", "900M"]):
            self.netkiln("run", "a.yaml", "--slurm", "--sbatch=--hold", "--out", out, *more)
        lines = [slurm("scontrol", "show", "job", job) for job in sorted(queue(), key=int)]
        self.assertIn("MinMemoryNode=0 ", lines[0])
        self.assertIn("MinMemoryNode=900M", lines[1])

    def test_a_refused_job_is_submitted_again_by_resume(self):
        self.refused(["run", "a.yaml", "--nodes", 2], "add --slurm")
        self.refused(["run", "a.yaml", "--slurm", "--nodes", 2], "only 1 shard")
        self.refused(["run", "a.yaml", "--slurm", "--partition", "absent", "--out", "r"],
                     "invalid partition", "netkiln resume --slurm r")
        self.netkiln("resume", "--slurm", "r")
        wait_until(lambda: not queue())
        self.netkiln("run", "a.yaml", "--out", "alone")
        self.assertEqual(run_bytes(self.folder / "r"), run_bytes(self.folder / "alone"))
