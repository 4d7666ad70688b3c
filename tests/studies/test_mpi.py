"""One model on several processes of Open MPI, which talk over TCP on loopback."""

import os
import pathlib
import random
import shutil
import signal
import subprocess
import unittest

from harness import PROGRAM, SOURCE, StudyTest, run_bytes, run_json
from waiting import wait_until
from team import write_models

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
          "--mca", "pml", "ob1", "--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo",
          "--mca", "oob_tcp_if_include", "lo"]
LONG = ["transformer.yaml", "training.steps=40", "logging.checkpoint_every=3 steps",
        "logging.evaluate_every=20 steps"]

# Rows of different lengths, a layer that is cut into columns, and state that one process keeps.
WORDS = f"""\
plugins: [{SOURCE / "tests/studies/plugins/whole_batch.cpp"}]
dataset: {{type: csv, path: w.csv, target: y, text: [words]}}
split: {{validation: 0.2}}
model:
  layers:
    - {{type: embedding, size: 32, inputs: [words]}}
    - {{type: lstm, units: 64, output: last}}
    - last_batch_mean
    - {{type: dense, units: 1024, activation: relu}}
    - {{type: dense, units: 512, activation: relu}}
    - {{type: dense, units: auto}}
loss: softmax_cross_entropy
optimizer: {{type: unit_step, learning_rate: 0.01}}
schedule: {{type: plateau, patience: 1}}
training: {{epochs: 3, batch_size: 64}}
"""

# Routing, a recurrence, rows that mix with parameters of their own, and a loss on the whole batch.
FORMULAS = f"""\
plugins:
  - {SOURCE / "configs/modules/mamba.yaml"}
  - {SOURCE / "configs/modules/mixture_of_experts.yaml"}
modules:
  centre:
    parameters: {{gain: {{shape: [$(x.size(1))], init: 1}}}}
    forward: (x - x.mean(0)) * gain + randn_like(x) / 9
dataset: {{type: csv, path: w.csv, target: y, text: [words]}}
model:
  layers:
    - {{type: embedding, size: 32, inputs: [words]}}
    - mamba_block
    - mixture_of_experts
    - {{type: formula, name: pooled, forward: x.amax(1)}}
    - centre
    - {{type: dense, units: auto}}
loss:
  type: formula
  classes: true
  forward: cross_entropy(output, target, reduction="none") + (pooled @ pooled.T).mean(1) / 99
optimizer: adam
training: {{steps: 5, batch_size: 64}}
"""


def command_of(*parts):
    """Each part is a count of processes and their arguments."""
    words = [word for count, *rest in parts for word in (":", "-np", str(count), *map(str, rest))]
    return MPIRUN + words[1:]


def process_of(launcher, rank):
    for child in pathlib.Path(f"/proc/{launcher.pid}/task").glob("*/children"):
        for pid in child.read_text().split():
            variables = pathlib.Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")
            if f"OMPI_COMM_WORLD_RANK={rank}".encode() in variables:
                return int(pid)


@unittest.skipUnless(shutil.which("mpirun"), "it needs openmpi-bin")
class Mpi(StudyTest):
    def setUp(self):
        super().setUp()
        write_models(self.folder)

    def launch(self, *parts):
        process = subprocess.Popen(command_of(*parts), cwd=self.folder, text=True,
                                   stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                   stderr=subprocess.STDOUT)
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)
        return process

    def finish(self, process, status=0):
        output = process.communicate(timeout=240)[0]
        self.assertEqual(process.returncode, status, output)
        return output

    def together(self, count, *arguments, status=0):
        return self.finish(self.launch((count, PROGRAM, *arguments)), status)

    def assert_same_runs(self, one, other):
        self.assertEqual(run_bytes(self.folder / one), run_bytes(self.folder / other))
        self.assertEqual(run_json(self.folder / one)["metrics"],
                         run_json(self.folder / other)["metrics"])

    def launch_long_run(self, count):
        launcher = self.launch((count, PROGRAM, "run", *LONG, "--out", "shared"))
        wait_until(lambda: list(self.folder.glob("shared/checkpoints/[!.]*")))
        return launcher

    def test_any_number_of_processes_gives_the_same_bytes(self):
        for model in ("resnet", "transformer"):
            self.netkiln("run", f"{model}.yaml", "--out", model)
            for count in (1, 2, 3, 4):
                output = self.together(count, "run", f"{model}.yaml", "--out", f"{model}{count}")
                self.assert_same_runs(model, f"{model}{count}")
                self.assertEqual(output.count("completed after"), 1)
                provenance = run_json(self.folder / f"{model}{count}")["provenance"]
                self.assertEqual(provenance["processes"], count)

    def test_plugins_formulas_and_uneven_rows_on_several_threads(self):
        chance = random.Random(0)
        self.write("w.csv", "words,y\n" + "".join(
            " ".join(chance.choices("abcdefg", k=chance.randint(1, 30))) + f",c{row % 3}\n"
            for row in range(200)))
        self.write("f.yaml", FORMULAS)
        self.netkiln("run", "f.yaml", "--out", "formulas_alone")
        self.together(3, "run", "f.yaml", "--out", "formulas_shared")
        self.assert_same_runs("formulas_alone", "formulas_shared")
        self.write("w.yaml", WORDS)
        self.netkiln("run", "w.yaml", "--out", "alone")
        output = self.together(2, "run", "w.yaml", "--out", "shared", "--threads", 2, "--profile")
        self.assert_same_runs("alone", "shared")
        self.assertRegex(output, "on 2 processes of 2 threads(.|\n)*this process sent")
        rounded = "run", "w.yaml", "training.precision=int16", "--profile", "--out"
        self.netkiln(*rounded, "int16_alone")
        self.assertIn("netkiln:int16", self.together(3, *rounded, "int16_shared"))
        self.assert_same_runs("int16_alone", "int16_shared")

    def test_a_killed_process_ends_all_and_another_number_goes_on(self):
        self.netkiln("run", *LONG, "--out", "alone")
        launcher = self.launch_long_run(3)
        os.kill(process_of(launcher, 1), signal.SIGKILL)
        self.assertIn("rank 1", self.finish(launcher, 128 + signal.SIGKILL))
        self.assertIn("resumed after step", self.together(2, "resume", "shared"))
        self.assert_same_runs("alone", "shared")

    def test_a_signal_to_any_process_saves_the_run(self):
        self.netkiln("run", *LONG, "--out", "alone")
        launcher = self.launch_long_run(2)
        os.kill(process_of(launcher, 1), signal.SIGTERM)
        self.assertIn("interrupted and saved", self.finish(launcher, 128 + signal.SIGTERM))
        self.netkiln("resume", "shared")
        self.assert_same_runs("alone", "shared")

    def test_a_process_that_falls_silent_ends_all(self):
        launcher = self.launch_long_run(2)
        os.kill(process_of(launcher, 1), signal.SIGSTOP)
        self.assertIn("process 1 has not answered", self.finish(launcher, 1))

    def test_processes_that_differ_are_refused_before_a_folder_is_made(self):
        self.write("other.txt", (self.folder / "t.txt").read_text().replace("ab", "ba"))
        run = [PROGRAM, "run", "transformer.yaml", "--out", "r"]
        for second, phrase in (([*run, "dataset.path=other.txt"], "sees other data"),
                               ([*run, "seed=5"], "has another experiment"),
                               ([*run, "dataset.path=absent.txt"], "cannot start"),
                               (["env", "ONEDNN_MAX_CPU_ISA=SSE41", *run], "arithmetic=portable")):
            output = self.finish(self.launch((1, *run), (1, *second)), 2)
            self.assertRegex(output, "process 1 on (.|\n)*" + phrase)
            self.assertFalse((self.folder / "r").exists())

    def test_unlike_cpus_agree_under_portable_arithmetic(self):
        run = [PROGRAM, "run", "resnet.yaml", "training.arithmetic=portable", "training.epochs=1"]
        self.netkiln(*run[1:], "--out", "alone")
        self.finish(self.launch((1, *run, "--out", "shared"),
                                (1, "env", "ONEDNN_MAX_CPU_ISA=AVX2", *run, "--out", "shared")))
        self.assert_same_runs("alone", "shared")

    def test_a_mistake_is_told_once(self):
        output = self.together(2, "run", "a.yaml", status=2)
        self.assertEqual(output.count("there are 2 processes, but a batch of 12 rows"), 1)
        output = self.together(3, "run", "resnet.yaml", "optimizer.momentun=0", status=2)
        self.assertEqual(output.count("did you mean"), 1)
        self.assertEqual(self.together(2, "check", "a.yaml").count("is done 2 times"), 1)

    def test_a_task_that_starts_alone_is_told_the_remedy(self):
        run = [PROGRAM, "run", "a.yaml", "--out", "r"]
        output = self.finish(self.launch((1, *run, "--join-timeout", 1), (1, "sleep", 60)), 2)
        self.assertRegex(output, "not all of the launcher's 2 tasks.*\n.*--alone")
        self.finish(self.launch((1, *run, "--alone"), (1, "true")))
        self.assertEqual(run_json(self.folder / "r")["provenance"]["processes"], 1)

    def test_a_second_run_in_one_launched_script_is_told_the_remedy(self):
        script = ('"$0" run resnet.yaml training.epochs=1 --out first; "$0" run a.yaml; '
                  'echo "status $?"; "$0" run a.yaml --alone --out "own$OMPI_COMM_WORLD_RANK"')
        output = self.finish(self.launch((2, "sh", "-c", script, PROGRAM)))
        self.assertRegex(output, "started only once.*\n.*--alone")
        self.assertEqual(output.count("status 2"), 2)
        self.assertEqual(run_json(self.folder / "first")["provenance"]["processes"], 2)
        self.assert_same_runs("own0", "own1")

    def test_a_task_that_mpi_leaves_on_its_own_does_not_train(self):
        run = ["env", "OMPI_COMM_WORLD_SIZE=2", PROGRAM, "run", "a.yaml", "--out", "r"]
        self.assertIn("started 2 tasks, but Open MPI joins only 1",
                      self.finish(self.launch((1, *run)), 2))
        self.assertFalse((self.folder / "r").exists())

    def test_divergence_is_diagnosed_as_without_mpi(self):
        run = ["run", "transformer.yaml", "optimizer.learning_rate=1e30"]
        self.netkiln(*run, "--out", "alone", status=3)
        self.together(2, *run, "--out", "shared", status=3)
        self.assertEqual(run_json(self.folder / "alone")["diagnosis"],
                         run_json(self.folder / "shared")["diagnosis"])
