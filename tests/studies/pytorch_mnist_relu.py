"""experiments/mnist_relu.yaml as a PyTorch script on one thread: SEED OUT_FILE."""

import pathlib
import sys

import torch

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "benchmarks"))
from workloads import HELD_OUT, read_idx  # noqa: E402

STEPS, BATCH, REPORT_EVERY = 10_000, 100, 1000


def load(stem):
    x = torch.tensor(read_idx("mnist", f"{stem}-images-idx3-ubyte", 16)).view(-1, 784) / 255
    return x, torch.tensor(read_idx("mnist", f"{stem}-labels-idx1-ubyte", 8)).long()


def dense(inputs, units):
    layer = torch.nn.Linear(inputs, units)
    torch.nn.init.trunc_normal_(layer.weight, std=0.1, a=-0.2, b=0.2)
    torch.nn.init.constant_(layer.bias, 0.1)
    return layer


def batches(rows):
    while True:
        yield from torch.randperm(rows).split(BATCH)


def main(seed, out):
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(int(seed))
    x, y = load("train")
    held_out = {"validation": (x[:HELD_OUT], y[:HELD_OUT]), "test": load("t10k")}
    x, y = x[HELD_OUT:], y[HELD_OUT:]
    model = torch.nn.Sequential(dense(784, 50), torch.nn.ReLU(), dense(50, 10), torch.nn.ReLU())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, fused=True)
    loss_of = torch.nn.functional.cross_entropy

    @torch.inference_mode()
    def report(split, inputs, targets):
        scores = model(inputs)
        accuracy = (scores.argmax(1) == targets).float().mean()
        print(split, loss_of(scores, targets).item(), accuracy.item())

    for step, rows in zip(range(1, STEPS + 1), batches(len(x))):
        optimizer.zero_grad()
        loss_of(model(x.index_select(0, rows)), y[rows]).backward()
        optimizer.step()
        if step % REPORT_EVERY == 0:
            for split, examples in held_out.items():
                report(split, *examples)
    report("train", x, y)
    torch.save(model.state_dict(), out)


if __name__ == "__main__":
    main(*sys.argv[1:])
