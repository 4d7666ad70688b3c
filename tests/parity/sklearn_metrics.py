"""scikit-learn's counterpart of each metric, and predictions that are hard to score."""

import numpy as np
from scipy.special import softmax
from sklearn import metrics

from torch_layers import component

PER_CLASS = {"precision": metrics.precision_score, "recall": metrics.recall_score,
             "f1": metrics.f1_score}
OF_NUMBERS = {"mae": metrics.mean_absolute_error, "rmse": metrics.root_mean_squared_error,
              "r2": metrics.r2_score}


def score(value, outputs, targets):
    options = component(value)
    kind = options["type"]
    outputs = outputs.astype(np.float64)
    if kind in OF_NUMBERS:
        return OF_NUMBERS[kind](targets.astype(np.float64), outputs)
    classes = outputs.shape[1]
    if kind in PER_CLASS:
        return PER_CLASS[kind](targets, outputs.argmax(1), zero_division=0,
                               average="binary" if classes == 2 else "macro")
    if kind == "top_k_accuracy":
        return metrics.top_k_accuracy_score(targets, outputs, k=options["k"], labels=range(classes))
    if kind == "perplexity":
        return np.exp(metrics.log_loss(targets, softmax(outputs, 1), labels=range(classes)))
    if kind == "auc":
        if classes == 2:
            return metrics.roc_auc_score(targets, outputs[:, 1] - outputs[:, 0])
        return metrics.roc_auc_score(targets, softmax(outputs, 1), multi_class="ovr")
    if kind == "average_precision":
        if classes == 2:
            return metrics.average_precision_score(targets, outputs[:, 1] - outputs[:, 0])
        return metrics.average_precision_score(targets.ravel(), softmax(outputs, 1))
    if kind == "brier":
        return metrics.brier_score_loss(targets, softmax(outputs, 1), labels=range(classes))
    assert kind == "accuracy", f"no counterpart of the metric '{kind}'"
    return metrics.accuracy_score(targets, outputs.argmax(1))


def hard_predictions():
    """Yields a name, outputs, targets, and the metrics to take of them."""
    random = np.random.default_rng(0)
    decisions = ["accuracy", *PER_CLASS]
    shares = ["auc", "average_precision", "brier"]
    top = [{"type": "top_k_accuracy", "k": k} for k in (1, 3)]
    binary = (random.random(90) < 0.3).astype(int)
    many = random.integers(0, 5, 90)
    noise = random.normal(size=(90, 5))
    informed = noise + 1.5 * np.eye(5)[many]

    yield "binary", noise[:, :2] + np.eye(2)[binary], binary, [*decisions, *shares]
    yield "binary_ties", np.round(noise[:, :2] + np.eye(2)[binary]), binary, [*decisions, *shares]
    yield "binary_all_negative", np.tile([1, 0], (90, 1)), binary, [*decisions, *shares]
    yield "binary_confident", 200 * (noise[:, :2] + np.eye(2)[binary]), binary, shares
    yield "classes", informed, many, [*decisions, *top, *shares]
    yield "tied_scores", np.round(informed), many, [*decisions, *top]
    yield "repeated_rows", informed[random.integers(0, 6, 90)], many, shares
    yield "class_never_predicted", informed - [0, 0, 50, 0, 0], many, [*decisions, *shares]
    yield "class_never_true", informed, many % 4, [*decisions, *top, "brier"]
    yield "class_absent", informed - [0, 0, 0, 0, 50], many % 4, decisions

    numbers = random.normal(size=(90, 3)) * [1, 10, 0.1]
    guesses = numbers + 0.3 * noise[:, :3]
    yield "one_target", guesses[:, :1], numbers[:, :1], OF_NUMBERS
    yield "three_targets", guesses, numbers, OF_NUMBERS
    yield "far_from_zero", guesses[:, :1] + 4e6, numbers[:, :1] + 4e6, OF_NUMBERS
    yield "constant_targets", noise[:, :2] * [1, 0] + 0.1, np.full((90, 2), 0.1), OF_NUMBERS
