"""netkiln and the peers behind one interface. Each runs in a process of its own."""

import json
import math
import pathlib
import shutil
import subprocess
import sys
import time

from workloads import HERE

# The loss is compared over so many windows, which are also the peers' warm-up.
WINDOWS = 4
MOST_EPOCHS = 20
LEAST_STEPS = 3
VARIANT_SETTINGS = {"bf16": ["training.precision=bf16"],
                    "portable": ["training.arithmetic=portable"],
                    "int16": ["training.precision=int16"],
                    "formulas": [f"plugins={json.dumps(str(HERE / 'workloads/as_formulas.yaml'))}"]}


class Failed(Exception):
    pass


class Program:
    """The netkiln program."""

    def __init__(self, path, threads):
        self.path, self.threads = path, threads

    def call(self, *arguments):
        """Returns its output, and its peak memory in bytes. GNU time measures that, since a child
        of this process would start from this one's peak."""
        command = ["time", "--format=%M", self.path, *arguments, "--threads", self.threads]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        if done.returncode != 0:
            raise SystemExit(f"bench: netkiln failed:\n{done.stderr}")
        return done.stdout, 1024 * int(done.stderr.split()[-1])

    def version(self):
        return subprocess.check_output([self.path, "--version"], text=True).split()[1]


class Netkiln:
    """As users run it, or with a `variant`: in int16 or bf16, in portable arithmetic, on one
    thread, or with formulas for its norms and activations."""

    def __init__(self, program, plan, folder, variant=None):
        self.peer = self.name = f"netkiln {variant}" if variant else "netkiln"
        self.program = Program(program.path, 1) if variant == "one_thread" else program
        self.settings = plan["overrides"] + VARIANT_SETTINGS.get(variant, [])
        self.plan, self.out = plan, folder / self.name
        self.step_seconds = None

    def run(self, *overrides):
        shutil.rmtree(self.out, ignore_errors=True)
        _, peak = self.program.call("run", self.plan["experiment"], *self.settings,
                                    *overrides, "--out", self.out, "--quiet")
        info = json.loads((self.out / "run.json").read_text())
        self.step_seconds = info["timing"]["train_seconds"] / info["steps"]
        lines = (self.out / "metrics.jsonl").read_text().splitlines()
        return peak, list(map(json.loads, lines))

    def warm_up(self):
        window = self.plan["window"]
        _, records = self.run(f"training.steps={WINDOWS * window}", f"logging.every={window} steps")
        return {"losses": [record["loss"] for record in records if record["split"] == "train"],
                "version": self.program.version()}

    def time_steps(self, seconds):
        # Its first steps are in the figure, so it runs twice as long as a peer.
        steps = max(math.ceil(2 * seconds / self.step_seconds), LEAST_STEPS)
        peak, _ = self.run(f"training.steps={steps}", f"logging.every={self.plan['window']} steps")
        return {"step_seconds": self.step_seconds, "peak_bytes": peak}

    def reach(self, accuracy):
        """A run cannot stop at a test figure, so ever longer ones are timed to find it."""
        for epochs in range(1, MOST_EPOCHS + 1):
            start = time.perf_counter()
            _, records = self.run(f"training.epochs={epochs}", "metrics=[accuracy]",
                                  "logging.every=1 epoch", "logging.evaluate_every=1 epoch",
                                  "logging.evaluate_on=[test]")
            seconds = time.perf_counter() - start
            if any(line["split"] == "test" and line["accuracy"] >= accuracy for line in records):
                return {"epochs": epochs, "seconds": seconds}
        raise Failed(f"it did not reach {accuracy} in {MOST_EPOCHS} epochs")

    def close(self):
        pass


class NetkilnWriter(Netkiln):
    """Fills the context again and again from the plan's prompt."""

    def generate(self, samples, *options):
        tokens = self.plan["window"]
        output, peak = self.program.call(
            "generate", self.out.parent / "start", "--prompt", self.plan["prompt"],
            "--tokens", tokens, "--samples", samples, "--json", *options,
            "--precision", "int16" if self.name == "netkiln int16" else "f32")
        answer = json.loads(output)
        self.step_seconds = answer["seconds"] / (samples * tokens)
        return answer["texts"][0], peak

    def warm_up(self):
        text, _ = self.generate(WINDOWS, "--temperature", 0)
        return {"text": text, "version": self.program.version()}

    def time_steps(self, seconds):
        _, peak = self.generate(math.ceil(2 * seconds / self.step_seconds / self.plan["window"]))
        return {"step_seconds": self.step_seconds, "peak_bytes": peak}


class Peer:
    def __init__(self, peer, variant, folder, threads, environment):
        self.peer, self.name, self.environment = peer, f"{peer} {variant}", environment
        self.command = [sys.executable, pathlib.Path(__file__).with_name("peer.py"), peer, variant,
                        folder, str(threads)]
        self.log = folder / f"{peer}-{variant}.log"
        self.process = None

    def ask(self, *request):
        if not self.process:
            with self.log.open("w") as log:
                self.process = subprocess.Popen(self.command, stdin=subprocess.PIPE, bufsize=0,
                                                stdout=subprocess.PIPE, stderr=log,
                                                env=self.environment)
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        for line in self.process.stdout:
            if line.startswith(b"answer "):
                return json.loads(line.removeprefix(b"answer "))
        raise Failed("\n".join(self.log.read_text().splitlines()[-12:]))

    def warm_up(self):
        return self.ask("warm_up", WINDOWS)

    def time_steps(self, seconds):
        return self.ask("time_steps", seconds)

    def reach(self, accuracy):
        self.close()
        start = time.perf_counter()
        epochs = self.ask("reach", accuracy, MOST_EPOCHS)
        self.close()
        if epochs is None:
            raise Failed(f"it did not reach {accuracy} in {MOST_EPOCHS} epochs")
        return {"epochs": epochs, "seconds": time.perf_counter() - start}

    def close(self):
        if self.process:
            self.process.communicate()
            self.process = None
