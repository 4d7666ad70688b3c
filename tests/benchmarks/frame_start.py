"""Prints the CPU seconds that a DataFrame of a million rows and 20 columns takes to start training.

Usage: PYTHONPATH=build/release/python python3 frame_start.py [ROWS]. It needs pandas and
scikit-learn, and fails if a start takes 3 seconds or more.
"""

import os
import resource
import sys
import tempfile
import warnings

import numpy as np
import pandas as pd

import netkiln

MOST_SECONDS = 3
CHANCE = np.random.default_rng(0)
#: The run then goes on for ever, so that the first step can end the measurement.
ENDLESS = {"training.epochs": 10 ** 6}
SMALL = {"dataset": {"target": "y"}, "split": {"validation": 0.1},
         "model": {"layers": [{"type": "dense", "units": 64, "activation": "relu"},
                              {"type": "dense", "units": "auto"}]},
         "loss": "softmax_cross_entropy", "optimizer": "adam", "training": {"batch_size": 256}}


def numbers(rows):
    frame = pd.DataFrame(CHANCE.normal(size=(rows, 19))).add_prefix("x")
    return frame.assign(y=(frame.x0 * frame.x1 > 0).astype(int))


def mixture(rows):
    def texts(count):
        return np.array([f"name {number}" for number in range(count)], object)[
            CHANCE.integers(0, count, rows)]

    def moments(unit, count):
        return pd.Timestamp("2020-01-01") + pd.to_timedelta(CHANCE.integers(0, count, rows), unit)

    return numbers(rows).assign(
        x2=lambda frame: frame.x2.round(2), x3=lambda frame: frame.x3.astype("f4"),
        x4=lambda frame: frame.x4.mask(frame.x4 > 2), x5=CHANCE.integers(0, 100, rows),
        x6=CHANCE.integers(0, 10 ** 6, rows), x7=CHANCE.random(rows) < 0.3,
        x8=pd.Categorical(texts(5)), x9=pd.Categorical(texts(80)), x10=texts(3), x11=texts(50),
        x12=texts(5000), x13=moments("D", 1500), x14=moments("s", 10 ** 8))


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime


def seconds_to_start(train):
    """Until the package first hears of a step, which is up to 0.1 s after it."""
    display = sys.modules["netkiln._display"].Display
    show, before, seconds = display.show, cpu_seconds(), []

    def stop_at_first_step(self, step, **_):
        if step > 0:
            seconds.append(cpu_seconds() - before)
            raise KeyboardInterrupt

    display.show = stop_at_first_step
    try:
        train()
    except KeyboardInterrupt:
        pass
    finally:
        display.show = show
    return seconds[0]


def main(rows):
    warnings.simplefilter("ignore", netkiln.NetkilnWarning)
    estimator = netkiln.Classifier(overrides=ENDLESS)
    ways = {"run": lambda frame: netkiln.run(SMALL, ENDLESS, data=frame),
            "init and run": lambda frame: netkiln.run(netkiln.init(frame, "y"), ENDLESS),
            "Classifier.fit": lambda frame: estimator.fit(frame.iloc[:, :-1], frame.y)}
    slowest = 0
    for make in (numbers, mixture):
        frame = make(rows)
        for name, train in ways.items():
            seconds = seconds_to_start(lambda: train(frame))
            print(f"{make.__name__:8} {name:15} {seconds:.2f} s", flush=True)
            slowest = max(slowest, seconds)
    return slowest >= MOST_SECONDS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000))
