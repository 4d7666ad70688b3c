"""Neural-network experiments on CPUs: the program `netkiln`, as a library.

    run = netkiln.run("experiments/quadratic.yaml", {"training.steps": 500}, out="results/q")
    run.metrics["train"]["loss"], run.history
    netkiln.load("results/penguins").predict(frame)
    netkiln.Classifier(seed=0).fit(x, y).predict_proba(x_new)
"""

import importlib

# A name is imported at its first use, so that the command does not wait for pandas.
_HOMES = {
    "InputError": "_errors", "DivergenceError": "_errors", "NetkilnWarning": "_errors",
    "init": "_experiments", "check": "_experiments", "run": "_experiments", "Check": "_experiments",
    "sweep": "_sweeps", "Sweep": "_sweeps",
    "load": "_runs", "Run": "_runs",
    "Classifier": "_estimators", "Regressor": "_estimators",
    "__version__": "_native",
}
__all__ = [name for name in _HOMES if not name.startswith("_")]


def __getattr__(name):
    if name not in _HOMES:
        raise AttributeError(f"module 'netkiln' has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__():
    return list(_HOMES)
