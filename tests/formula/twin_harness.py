"""Trains a model for one step here and in PyTorch, and compares all that comes of it."""

import json
import pathlib
import sys
import unittest

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "studies"))
from harness import NO_PROGRAMS, SOURCE, StudyTest, run_bytes, run_json  # noqa: E402, F401

try:
    import numpy as np
    import onnxruntime
    import safetensors.torch
    import torch
    import torch_twin
except ImportError:
    torch = None

ROWS = 6


@unittest.skipUnless(torch, "the Python of PEERS has no PyTorch, safetensors or onnxruntime")
class TwinTest(StudyTest):
    def setUp(self):
        super().setUp()
        torch.manual_seed(0)
        torch.set_num_threads(1)

    def assert_close(self, found, wanted, what):
        found, wanted = np.asarray(found), np.asarray(wanted)
        self.assertEqual(found.shape, wanted.shape, what)
        np.testing.assert_allclose(found, wanted, rtol=0, err_msg=what,
                                   atol=1e-4 * np.abs(np.nan_to_num(wanted)).max() + 1e-6)

    def step(self, experiment, twin, arrays, threads=(1, 2, 5)):
        """Returns the run, and each tensor's gradient in it."""
        np.savez(self.folder / "rows.npz", **arrays)
        start = {name: value.contiguous() for name, value in twin.state_dict().items()}
        safetensors.torch.save_file(start, self.folder / "start.safetensors")
        whole = {"dataset": {"type": "npz", "path": "rows.npz"}, "loss": "mse",
                 "split": {"validation": 0}, **experiment,
                 "optimizer": {"type": "sgd", "learning_rate": 1},
                 "training": {"steps": 1, "batch_size": "all", "shuffle": False,
                              **experiment.get("training", {})}}
        whole["model"] = {**whole["model"], "weights": "start.safetensors"}
        self.write("twin.yaml", json.dumps(whole, indent=1))
        runs = [self.folder / f"run{len(list(self.folder.glob('run*')))}-{n}" for n in threads]
        for run, count in zip(runs, threads):
            self.netkiln("run", "twin.yaml", "--out", run, "--threads", count)
            self.assertEqual(run_bytes(run), run_bytes(runs[0]))
        end = safetensors.torch.load_file(runs[0] / "model.safetensors")
        self.assertEqual(end.keys(), start.keys())
        return runs[0], {name: start[name] - end[name] for name in start}

    def assert_same_gradients(self, gradients, twin, loss, texts=None):
        twin.zero_grad()
        loss.backward()
        for name, parameter in twin.named_parameters():
            wanted = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
            what = f"{name}\n{(texts or {}).get(name.split('.')[0], '')}"
            self.assert_close(gradients[name], wanted, what)

    def exported(self, run):
        self.netkiln("export", run, "--out", run / "model.onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        return onnxruntime.InferenceSession(run / "model.onnx", options)

    def compare(self, experiment, x, texts=None, **options):
        """The model's output must be a flat row or a sequence. Returns the run."""
        twin = torch_twin.twin_of(experiment, x)
        output = twin(x)
        targets = torch.randn_like(output)
        # Each value's error then counts as much, however wide the output is.
        weight = output[0].numel() / 30
        heads = {"y": {"loss": "mse", "weight": weight}}
        run, gradients = self.step({"loss": None, "heads": heads, **experiment}, twin,
                                   {"x_train": x.numpy(), "y_train": targets.numpy()}, **options)
        loss = weight * ((output - targets) ** 2).mean()
        self.assert_same_gradients(gradients, twin, loss, texts)
        twin.load_state_dict(safetensors.torch.load_file(run / "model.safetensors"))
        wanted = twin.eval()(x[1:]).detach()
        np.save(self.folder / "new.npy", x[1:].numpy())
        self.netkiln("predict", run, "--input", "new.npy", "--out", run / "answers.npy")
        self.assert_close(np.load(run / "answers.npy").reshape(wanted.shape), wanted, "predict")
        session = self.exported(run)
        found = session.run(None, {session.get_inputs()[0].name: x[1:].numpy()})[0]
        self.assert_close(found.reshape(wanted.shape), wanted, "onnxruntime")
        return run
