"""Portable runs have the committed hashes. After a deliberate change, run `./dev hashes`."""

import os
import pathlib
import platform
import shutil
import subprocess
import sys
import tempfile
import unittest

sys.path.append(str(pathlib.Path(__file__).parent))
import hashes  # noqa: E402

PROGRAM = os.environ["NETKILN_PROGRAM"]


def listed(value):
    return value if isinstance(value, list) else [value]


def type_of(component):
    return component if isinstance(component, str) else component["type"]


def with_parts(layer):
    """A layer's kind and type, and those of the components in its options."""
    yield "layers", type_of(layer)
    for key, value in ({} if isinstance(layer, str) else layer).items():
        if key.endswith("_init"):
            yield "initializers", type_of(value)
        elif key in ("layers", "activation"):
            for inner in listed(value):
                yield from with_parts(inner)


def components_in(case):
    for layer in case["model"]["layers"]:
        if type_of(layer) not in case.get("modules", {}):
            yield from with_parts(layer)
    for kind, used in (("losses", case["loss"]), ("optimizers", case["optimizer"]),
                       ("schedules", case.get("schedule", [])),
                       ("metrics", case.get("metrics", [])),
                       ("transforms", case["training"].get("augment", []))):
        yield from ((kind, type_of(component)) for component in listed(used))
    groups = case["optimizer"].get("groups", []) if isinstance(case["optimizer"], dict) else []
    yield from (("optimizers", type_of(own["optimizer"])) for own in groups if "optimizer" in own)


class Hashes(unittest.TestCase):
    maxDiff = None

    def check(self, *wrapper, threads=2):
        self.assertEqual(hashes.compute([*wrapper, PROGRAM], f"--threads={threads}"),
                         hashes.stored(), "if the change is meant, run ./dev hashes")

    def require_x86(self):
        if platform.machine() != "x86_64":
            self.skipTest("this is not an x86-64 CPU")

    def test_with_the_widest_vectors(self):
        self.check(threads=3)

    def test_held_to_avx2(self):
        self.require_x86()
        self.check("env", "ONEDNN_MAX_CPU_ISA=AVX2", threads=1)

    def test_with_the_scalar_reference(self):
        self.require_x86()
        self.check("env", "ONEDNN_MAX_CPU_ISA=SSE41")

    def require_emulator(self):
        self.require_x86()
        if not shutil.which("qemu-x86_64"):
            self.skipTest("qemu-user is not installed")
        if b"__asan_init" in pathlib.Path(PROGRAM).read_bytes():
            self.skipTest("the sanitizers do not run in the emulator")

    def test_on_an_emulated_cpu_without_fma(self):
        self.require_emulator()
        self.check("qemu-x86_64", "-cpu", "Nehalem")

    def test_avx2_without_fma_trains_with_either_arithmetic(self):
        self.require_emulator()
        with tempfile.TemporaryDirectory() as folder:
            pathlib.Path(folder, "e.yaml").write_text(
                "dataset: {type: polynomial, coefficients: [0, 1], points: 32}\n"
                "model: {layers: [{type: dense, units: 40, activation: tanh}, "
                "{type: dense, units: 40}, {type: dense, units: 1}]}\n"
                "loss: mse\noptimizer: adam\ntraining: {steps: 2}\n")
            for arithmetic in ("native", "portable"):
                result = subprocess.run(
                    ["qemu-x86_64", "-cpu", "Haswell,-fma", PROGRAM, "run", "e.yaml",
                     f"training.arithmetic={arithmetic}", "--out", arithmetic],
                    cwd=folder, capture_output=True, text=True)
                self.assertEqual(result.returncode, 0, result.stderr)

    def test_every_component_is_in_a_case(self):
        builtins, kind = set(), None
        for line in subprocess.check_output([PROGRAM, "list"], text=True).splitlines():
            if line.endswith(":") and not line.startswith(" "):
                kind = line[:-1]
            elif line.startswith("  ") and kind not in ("datasets", "loggers", "tokenizers"):
                builtins.add((kind, line.split()[0]))
        # These only call other layers, on weights that lie outside the run.
        builtins -= {("layers", "pretrained"), ("layers", "run")}
        used = {pair for case in hashes.cases().values() for pair in components_in(case)}
        self.assertEqual(builtins, used, "add it to cases.yaml, and run ./dev hashes")
