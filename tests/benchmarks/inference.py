"""Times `predict` beside onnxruntime, and `generate` beside transformers, on pretrained models. The
peers are in f32, and netkiln in f32 and in int16. A ratio is the peer's time over netkiln's, as the
median of the rounds. The exit status is 1 if netkiln's outputs are not the peer's."""

import argparse
import functools
import json
import pathlib
import sys
import tempfile
import time
import typing
from collections.abc import Callable

import numpy as np
import torch

from contestants import Program

PRECISIONS = ["f32", "int16"]
# The largest error of an output, as a share of the largest output.
TOLERANCE = 0.01
PROMPT = "The first computers were"
TOKENS = 32
MODELS = {"resnet18": "timm/resnet18.a1_in1k", "minilm": "sentence-transformers/all-MiniLM-L6-v2",
          "distilgpt2": "distilbert/distilgpt2", "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct"}

# Each gives its seconds and its answer. The peer comes first.
Call = Callable[[], tuple[float, typing.Any]]
Calls = dict[str, Call]


def timed(work: Callable[[], typing.Any]) -> Call:
    def call() -> tuple[float, typing.Any]:
        start = time.perf_counter()
        answer = work()
        return time.perf_counter() - start, answer

    return call


def stored_run(program: Program, folder: pathlib.Path, experiment: dict) -> pathlib.Path:
    """One step, at a rate that leaves the weights as they are."""
    (folder / "model.yaml").write_text(json.dumps({
        **experiment, "optimizer": {"type": "sgd", "learning_rate": 1e-30},
        "training": {"steps": 1, "batch_size": 2},
        "logging": {"evaluate_on": [], "diagnosis": "never"}}))
    program.call("run", folder / "model.yaml", "--out", folder / "run", "--quiet")
    return folder / "run"


class MeanOfSteps(torch.nn.Module):
    def __init__(self, body: torch.nn.Module) -> None:
        super().__init__()
        self.body = body

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.body(x).last_hidden_state.mean(1)


def predicting(name: str, program: Program, folder: pathlib.Path) -> Calls:
    """16 images of 224×224, or 64 texts of 32 tokens, through the model and a head of 10."""
    import netkiln
    import onnxruntime
    import safetensors.torch

    random = np.random.default_rng(0)
    layers: list = [{"type": "pretrained", "name": "body", "from": MODELS[name]}]
    x: np.ndarray
    given: np.ndarray
    if name == "resnet18":
        import timm

        x = random.normal(size=(16, 14, 14, 3)).astype(np.float32).repeat(16, 1).repeat(16, 2)
        given = np.ascontiguousarray(np.moveaxis(x, 3, 1))
        body = timm.create_model(f"hf_hub:{MODELS[name]}", pretrained=True, num_classes=0)
    else:
        import transformers

        x = given = random.integers(1000, 30000, (64, 32))
        layers = [{**layers[0], "output": "sequence"}, "global_avg_pool1d"]
        body = MeanOfSteps(transformers.AutoModel.from_pretrained(MODELS[name]))
    np.savez(folder / "data.npz", x_train=x[:2], y_train=random.normal(size=(2, 10)))
    run = stored_run(program, folder, {
        "dataset": {"type": "npz", "path": "data.npz"}, "loss": "mse",
        "model": {"layers": [*layers, {"type": "dense", "name": "head", "units": 10}]}})
    tensors = safetensors.torch.load_file(run / "model.safetensors")
    head = torch.nn.Linear(tensors["head.weight"].shape[1], 10)
    head.load_state_dict({key: tensors[f"head.{key}"] for key in ("weight", "bias")})
    torch.onnx.export(torch.nn.Sequential(body, head).eval(), (torch.from_numpy(given),),
                      folder / "peer.onnx", input_names=["x"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = program.threads
    # Otherwise its idle threads take cores from the next contestant.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(folder / "peer.onnx", options)

    def own(precision: str) -> Call:
        model = netkiln.load(run, precision=precision)
        return timed(lambda: model.predict(x, threads=program.threads).to_numpy(float))

    return {"onnxruntime": timed(lambda: session.run(None, {"x": given})[0]),
            **{precision: own(precision) for precision in PRECISIONS}}


def generating(name: str, program: Program, folder: pathlib.Path) -> Calls:
    """The likeliest tokens after a short prompt. Loading the model is not timed."""
    import transformers

    (folder / "text.txt").write_text(" ".join([PROMPT] * 40))
    run = stored_run(program, folder, {
        "dataset": {"type": "text", "path": "text.txt", "context": 64},
        "loss": "softmax_cross_entropy",
        "model": {"layers": [{"type": "pretrained", "from": MODELS[name], "output": "logits",
                              "tune": "lora"}]}})
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODELS[name])
    model = transformers.AutoModelForCausalLM.from_pretrained(MODELS[name], dtype=torch.float32)

    def peer() -> str:
        tokens = model.generate(**tokenizer(PROMPT, return_tensors="pt"), max_new_tokens=TOKENS,
                                do_sample=False, pad_token_id=0)
        return tokenizer.decode(tokens[0])

    def own(precision: str) -> tuple[float, str]:
        answer = json.loads(program.call("generate", run, "--prompt", PROMPT, "--tokens", TOKENS,
                                         "--temperature", 0, "--precision", precision, "--json")[0])
        return answer["seconds"], answer["texts"][0]

    return {"transformers": timed(peer),
            **{precision: functools.partial(own, precision) for precision in PRECISIONS}}


def agreement(answer: typing.Any, expected: typing.Any) -> tuple[bool, str]:
    if isinstance(expected, str):
        return answer == expected, "the same text" if answer == expected else "ANOTHER TEXT"
    error = np.abs(answer - expected).max() / np.abs(expected).max()
    return bool(error < TOLERANCE), f"{error:.1e}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench inference", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    parser.add_argument("--threads", type=int, default=2, help="cores that each may use (2)")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each takes (3)")
    parser.add_argument("--netkiln", type=pathlib.Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if min(arguments.threads, arguments.rounds) < 1:
        parser.error("--threads and --rounds must be above 0")
    program = Program(arguments.netkiln.resolve(), arguments.threads)
    sys.path.insert(0, str(program.path.parent.parent / "python"))
    torch.set_num_threads(arguments.threads)
    print("| model | peer | its ms | f32 against it | `int16` against it | f32's error | "
          "`int16`'s error |\n|---|---|--:|--:|--:|--:|--:|")
    all_agree = True
    for name in arguments.models:
        with tempfile.TemporaryDirectory(prefix="netkiln-bench-") as temporary:
            prepare = predicting if name in ("resnet18", "minilm") else generating
            calls = prepare(name, program, pathlib.Path(temporary))
            expected, *answers = [call()[1] for call in calls.values()]
            rounds = [[call()[0] for call in calls.values()] for _ in range(arguments.rounds)]
        peer, *ours = np.median(rounds, axis=0).tolist()
        verdicts = [agreement(answer, expected) for answer in answers]
        all_agree &= all(agrees for agrees, _ in verdicts)
        cells = [name, next(iter(calls)), f"{1e3 * peer:,.0f}",
                 *(f"{peer / own:.2f}" for own in ours), *(text for _, text in verdicts)]
        print(f"| {' | '.join(cells)} |", flush=True)
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
