"""netkiln sweep --slurm under the rules of real sites.

Limits on jobs and several clusters need Slurm's database. Here scripts in front of the real
commands stand in for it, with the words that Slurm 22.05 uses when it has one.
"""

import os
import shutil

from cluster import ClusterTest, queue, slurm
from harness import SOURCE, run_json
from waiting import wait_until

LIMITED_SBATCH = """
[[ $* =~ --array=0-([0-9]+) ]] || exec "$real" "$@"
if (($(squeue -h --array -t pending,running | wc -l) + BASH_REMATCH[1] + 1 > LIMIT)); then
  echo "sbatch: error: ${REASON:-AssocMaxSubmitJobLimit}" >&2
  echo "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy" \\
    "(job submit limit, user's size and/or time limits)" >&2
  exit 1
fi
exec "$real" "$@"
"""
# The real cluster plays one called `far`, and the one at hand stays empty.
FOR_FAR = """
words=()
for word; do
  if [[ $word == --clusters=* ]]; then SLURM_CLUSTERS=${word#*=}; else words+=("$word"); fi
done
[[ ${SLURM_CLUSTERS:-} == far ]] || exit 0
unset SLURM_CLUSTERS
"""
FAR_SBATCH = FOR_FAR + 'echo "Welcome to far"; "$real" "${words[@]}" | sed "s/$/;far/"'
FAR_SQUEUE = FOR_FAR + 'echo "CLUSTER: far"; "$real" "${words[@]}"'

HELD = ["--slurm", "--sbatch=--hold"]


class Sites(ClusterTest):
    def site(self, **scripts):
        """An environment in which each script stands for the command of its name."""
        for name, body in scripts.items():
            self.write(name, f"#!/bin/bash\nreal={shutil.which(name)}\n{body}")
            (self.folder / name).chmod(0o755)
        return {**os.environ, "PATH": f"{self.folder}:{os.environ['PATH']}"}

    def submit(self, *arguments, env=None):
        return self.netkiln("sweep", "a.yaml", *arguments, "--out", "s", env=env).stderr

    def test_a_limit_on_jobs_is_filled_and_waiting_submits_the_rest(self):
        env = {**self.site(sbatch=LIMITED_SBATCH), "LIMIT": "3"}
        for _ in range(2):
            self.assertIn("4 of the runs are not submitted yet",
                          self.submit(*HELD, "--seeds", 7, "--quiet", env=env))
            self.assertEqual(len(queue()), 3)
        slurm("scontrol", "release", ",".join(set(queue("%F"))))
        groups = self.sweep("--slurm", "--wait", "--seeds", 7, env=env)
        self.assertEqual(groups[0]["status"], {"completed": 7})
        self.assertEqual(len(list(self.folder.glob("s/slurm/*.log"))), 7)

    def test_a_refusal_that_waiting_cannot_cure_is_an_error(self):
        env = {**self.site(sbatch=LIMITED_SBATCH), "LIMIT": "0"}
        command = ["sweep", "a.yaml", "--slurm", "--wait", "--seeds", 3, "--out", "s"]
        self.refused(command, "AssocMaxSubmitJobLimit", env=env)
        slurm("sbatch", "--hold", "--wrap=true")
        self.refused(command, "Wall", env={**env, "REASON": "QOSMaxWallDurationPerJobLimit"})

    def test_the_users_view_of_the_queue_hides_no_task(self):
        self.submit(*HELD, "--seeds", 2)
        for variable, value in (("SQUEUE_STATES", "running"), ("SQUEUE_PARTITION", "other"),
                                ("SQUEUE_NAMES", "other"), ("SQUEUE_ACCOUNT", "other")):
            self.submit(*HELD, "--seeds", 2, env={**os.environ, variable: value})
            self.assertEqual(len(queue()), 2, variable)

    def test_tasks_on_another_cluster_are_found_however_it_is_chosen(self):
        env = self.site(sbatch=FAR_SBATCH, squeue=FAR_SQUEUE)
        self.assertRegex(self.submit(*HELD, "--sbatch=--clusters=far", env=env), r"job \d+ to far")
        self.assertIn("1 of them already in the queue", self.submit(*HELD, env=env))
        # As if the first command had been killed before it heard from sbatch.
        (self.folder / "s/slurm/clusters").unlink()
        self.submit(*HELD, "--sbatch=--clusters=far", env=env)
        self.submit(*HELD, env={**env, "SLURM_CLUSTERS": "far"})
        self.assertEqual(len(queue()), 1)

    def test_a_trial_submission_says_so_and_a_quiet_one_has_its_number(self):
        said = self.submit("--slurm", "--wait", "--sbatch=--test-only")
        self.assertRegex(said, "nothing was submitted: .* to start at")
        self.assertNotIn("submitted job", said)
        self.assertEqual(queue(), [])
        self.assertRegex(self.submit(*HELD, "--sbatch=--quiet"), r"submitted job \d+,")

    def test_a_task_without_environment_or_compiler_finds_its_data_and_its_plugin(self):
        (self.folder / "my data").mkdir()
        (self.folder / "my data/fashion_mnist").symlink_to("/usr/share/datasets/fashion-mnist")
        shutil.copytree(SOURCE / "tests/loader/plugins", self.folder, dirs_exist_ok=True)
        self.write("cxx", '#!/bin/sh\nexec c++ "$@"\n')
        (self.folder / "cxx").chmod(0o755)
        env = {**os.environ, "NETKILN_DATA": "my data", "CXX": f"{self.folder}/cxx",
               "XDG_CACHE_HOME": f"{self.folder}/cache", "XDG_STATE_HOME": f"{self.folder}/state"}
        self.write("a.yaml", "{dataset: fashion_mnist, plugins: [bend.cpp], optimizer: sgd,"
                   " loss: softmax_cross_entropy, training: {steps: 2},"
                   " model: {layers: [{type: dense, units: auto}, {type: bend}]}}")
        self.submit(*HELD, "--sbatch=--export=NONE", "--sbatch=--chdir=/", env=env)
        (self.folder / "cxx").unlink()
        slurm("scontrol", "release", *queue("%F"))
        wait_until(lambda: not queue())
        [log] = self.folder.glob("s/slurm/*.log")
        self.assertRegex(log.read_text(), "(?s)taken from the cache.*: completed")
        self.assertIn("my data", run_json(self.runs()[0])["provenance"]["data"][0]["path"])
