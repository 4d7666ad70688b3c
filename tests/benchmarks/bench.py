"""Times netkiln, PyTorch, JAX and TensorFlow in turn on the same data, model, batch and threads.

A ratio is a contestant's step time over netkiln's, and a spread is the rounds' range over their
median. The exit status is 1 if a contestant fails, if its loss does not fall as netkiln's does,
or if its likeliest text is another.
"""

import argparse
import json
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile

import report
from contestants import Failed, Netkiln, NetkilnWriter, Peer, Program
from workloads import HERE, WORKLOADS

VARIANTS = {"pytorch": ["eager", "compile"], "jax": ["scan", "step"],
            "tensorflow": ["graph", "xla"]}
OWN_VARIANTS = ["int16", "portable", "bf16", "one_thread", "formulas"]
# The workload that is also timed from start to exit. Its model computes alike in evaluation.
TIMED_TO_ACCURACY = "mnist_sigmoid"
CPU_INFO = pathlib.Path("/proc/cpuinfo")
AVX2_ONLY = {"ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_ENABLE_INSTRUCTIONS": "AVX2",
             "ATEN_CPU_CAPABILITY": "avx2", "XLA_FLAGS": "--xla_cpu_max_isa=AVX2"}
# JAX's library YNNPACK heeds no limit, so it is turned off. TensorFlow's XLA refuses that flag.
JAX_AVX2_ONLY = {"XLA_FLAGS": AVX2_ONLY["XLA_FLAGS"] + " --xla_cpu_experimental_ynn_fusion_type="}
# Otherwise glibc returns a peer's large tensors to the system, and each step maps them again.
KEEPING_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2 ** 40)}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    variants = [variant for own in VARIANTS.values() for variant in own] + OWN_VARIANTS
    for flag, names in (("workloads", WORKLOADS), ("peers", VARIANTS), ("variants", variants)):
        parser.add_argument(f"--{flag}", nargs="*", choices=list(names), default=list(names),
                            metavar="NAME", help=f"any of {', '.join(names)} (all)")
    parser.add_argument("--threads", type=int, default=2, help="cores that each may use (2)")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each takes (3)")
    parser.add_argument("--seconds", type=float, default=0.7, help="a peer's turn at least (0.7)")
    parser.add_argument("--accuracy", type=float, default=0.91,
                        help=f"time {TIMED_TO_ACCURACY} to this test accuracy; 0 skips it (0.91)")
    parser.add_argument("--avx2", action="store_true", help="hold everyone to AVX2")
    parser.add_argument("--plain-malloc", action="store_true",
                        help="leave the peers' allocator as it comes, which is slower")
    parser.add_argument("--json", type=pathlib.Path, metavar="FILE", help="write every figure")
    parser.add_argument("--svg", type=pathlib.Path, metavar="FILE", help="write a chart")
    parser.add_argument("--netkiln", type=pathlib.Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--fma-peak", type=pathlib.Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not 1 <= arguments.threads <= len(os.sched_getaffinity(0)):
        parser.error(f"--threads must be from 1 to {len(os.sched_getaffinity(0))} on this machine")
    if arguments.rounds < 1 or arguments.seconds <= 0:
        parser.error("--rounds and --seconds must be above 0")
    for path in (arguments.json, arguments.svg):
        if path and not path.parent.is_dir():
            parser.error(f"there is no folder {path.parent}")
    return arguments


def level_the_field(arguments):
    """Every process started from here inherits these settings."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:arguments.threads])
    os.environ.update(OMP_NUM_THREADS=str(arguments.threads), TF_ENABLE_ONEDNN_OPTS="1",
                      PYTHONPATH=f"{HERE.parent / 'parity'}:{HERE.parent / 'formula'}")
    os.environ.update(AVX2_ONLY if arguments.avx2 else {})


def measure_peak(arguments, threads):
    return json.loads(subprocess.check_output(
        [arguments.fma_peak.resolve(), str(threads), *["--avx2"] * arguments.avx2]))


def own_variants(arguments, plan):
    has_bf16 = "avx512_bf16" in CPU_INFO.read_text() and not arguments.avx2
    trains = not plan["generates"]
    possible = {"int16": True, "portable": trains, "bf16": trains and has_bf16,
                "one_thread": arguments.threads > 1,
                "formulas": trains and plan["experiment"].endswith("nanogpt.yaml")}
    return [variant for variant in arguments.variants if possible.get(variant)]


def take_turns(contestants, entries, turn):
    for contestant, entry in zip(contestants, entries):
        try:
            if "failure" not in entry:
                turn(contestant, entry)
        except Failed as failure:
            entry["failure"] = str(failure)


def measure(name, contestants, arguments):
    def warm_up(contestant, entry):
        print(f"{name}: warming up {contestant.name}", file=sys.stderr)
        entry.update(contestant.warm_up())

    def time_steps(contestant, entry):
        figures = contestant.time_steps(arguments.seconds)
        entry["step_seconds"].append(figures["step_seconds"])
        entry["peak_bytes"] = figures["peak_bytes"]

    def reach(contestant, entry):
        entry["reached"] = {"accuracy": arguments.accuracy, **contestant.reach(arguments.accuracy)}

    entries = [{"name": one.name, "peer": one.peer, "step_seconds": []} for one in contestants]
    # On a shared machine the peak drifts, so it takes its turn too.
    peaks = []
    try:
        take_turns(contestants, entries, warm_up)
        for _ in range(arguments.rounds):
            peaks.append(measure_peak(arguments, arguments.threads)["gflops"])
            take_turns(contestants, entries, time_steps)
    finally:
        for contestant in contestants:
            contestant.close()
    if name == TIMED_TO_ACCURACY and arguments.accuracy:
        take_turns(contestants, entries, reach)
    return entries, statistics.median(peaks)


def run_workload(name, arguments):
    # The plan is built with the parity tests' PyTorch model.
    sys.path.extend(os.environ["PYTHONPATH"].split(":"))
    from plan import write_plan
    from zeros import share_of_zeros

    program = Program(arguments.netkiln.resolve(), arguments.threads)
    with tempfile.TemporaryDirectory(prefix="netkiln-bench-") as temporary:
        folder = pathlib.Path(temporary)
        plan = write_plan(WORKLOADS[name], folder, program)
        # Inside a scan, XLA's convolutions are many times slower than in a step of their own.
        variants = set(arguments.variants) - ({"scan"} if plan["is_convolutional"] else set())
        environment = os.environ | ({} if arguments.plain_malloc else KEEPING_MEMORY)
        is_plain = not (plan["generates"] or plan["with_modules"] or plan["pretrained"])
        peers = [Peer(peer, variant, folder, arguments.threads,
                      environment | (JAX_AVX2_ONLY if arguments.avx2 and peer == "jax" else {}))
                 for peer in arguments.peers for variant in VARIANTS[peer]
                 if variant in variants and (peer == "pytorch" or is_plain)]
        ours = [(NetkilnWriter if plan["generates"] else Netkiln)(program, plan, folder, variant)
                for variant in [None, *own_variants(arguments, plan)]]
        entries, peak_gflops = measure(name, ours + peers, arguments)
        if "failure" in entries[0]:
            raise SystemExit(f"bench: netkiln failed: {entries[0]['failure']}")
        zeros = (share_of_zeros(plan, folder, ours[0].out / "model.safetensors") if is_plain
                 else None)
    report.summarize(entries, plan)
    report.print_workload(name, entries, zeros)
    return {"batch": plan["batch"], "zeros": zeros, "peak_gflops": peak_gflops,
            "contestants": entries}


def main():
    arguments = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)
    level_the_field(arguments)
    peak = measure_peak(arguments, arguments.threads)
    model = re.search(r"model name\s*: (.*)", CPU_INFO.read_text())
    cpu = model[1] if model else os.uname().machine
    gain = peak["gflops"] / measure_peak(arguments, 1)["gflops"]
    print(f"{cpu}, {arguments.threads} threads, {peak['vectors']}: peak {peak['gflops']} GFLOP/s, "
          f"{gain:.2f}× one thread's")
    workloads = {}
    for name in arguments.workloads:
        if (needed := WORKLOADS[name].needs) and not needed.is_file():
            print(f"\n{name} is left out: there is no {needed}")
        else:
            workloads[name] = run_workload(name, arguments)
    peaks = [peak["gflops"], *(workload["peak_gflops"] for workload in workloads.values())]
    if max(peaks) > 1.05 * min(peaks):
        print(f"warning: the peak moved between {min(peaks):.0f} and {max(peaks):.0f} GFLOP/s, so "
              "other work has shared these cores; mind the spreads", file=sys.stderr)
    report.print_summary(workloads)
    entries = [entry for workload in workloads.values() for entry in workload["contestants"]]
    versions = {entry["peer"]: entry["version"] for entry in entries
                if "version" in entry and not report.is_own_variant(entry)}
    print("\n" + ", ".join(f"{peer} {version}" for peer, version in versions.items()))
    results = {"cpu": cpu, "threads": arguments.threads, "peak": peak, "workloads": workloads}
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=2) + "\n")
    if arguments.svg:
        arguments.svg.write_text(report.chart(results))
    return 0 if all(entry.get("is_sound") for entry in entries) else 1


if __name__ == "__main__":
    sys.exit(main())
