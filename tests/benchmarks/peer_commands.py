"""What netkiln's commands do for a table, with pandas, scikit-learn, PyTorch and matplotlib."""

import copy
import hashlib
import json
import pathlib
import tarfile
import typing

import matplotlib.figure
import numpy as np
import pandas as pd
import torch
from sklearn import compose, preprocessing

TARGET, WIDTHS, BATCH, EPOCHS, RATE = "bought", (128, 64), 128, 3, 0.002
VALIDATION, SHUFFLES, MOST_SHUFFLED, RANGE_STEPS = 0.2, 5, 5000, 200


class TableModel:
    """It reads and encodes the table, and is then untrained."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self.training = table.sample(frac=1 - VALIDATION, random_state=0)
        self.validation = table.drop(self.training.index)
        inputs = self.training.drop(columns=TARGET)
        self.encoder = compose.make_column_transformer(
            (preprocessing.StandardScaler(), list(inputs.select_dtypes("number"))),
            remainder=preprocessing.OneHotEncoder(sparse_output=False, dtype=np.float32))
        first = self.encoder.fit(inputs).transform(inputs[:1]).shape[1]
        self.network = torch.nn.Sequential(
            torch.nn.Linear(first, WIDTHS[0]), torch.nn.ReLU(), torch.nn.Linear(*WIDTHS),
            torch.nn.ReLU(), torch.nn.Linear(WIDTHS[1], 2))
        self.optimizer = torch.optim.Adam(self.network.parameters(), RATE, fused=True)
        self.log: list[dict] = []

    def inputs(self, rows: pd.DataFrame) -> torch.Tensor:
        return torch.as_tensor(self.encoder.transform(rows), dtype=torch.float32)

    def tensors(self, rows: pd.DataFrame) -> tuple[torch.Tensor, torch.Tensor]:
        return self.inputs(rows), torch.tensor((rows[TARGET] == "yes").to_numpy(np.int64))

    def step(self, x: torch.Tensor, y: torch.Tensor) -> None:
        self.optimizer.zero_grad()
        torch.nn.functional.cross_entropy(self.network(x), y).backward()
        self.optimizer.step()

    @torch.inference_mode()
    def measure(self, x: torch.Tensor, y: torch.Tensor) -> dict[str, float]:
        scores = self.network(x)
        return {"loss": torch.nn.functional.cross_entropy(scores, y).item(),
                "accuracy": (scores.argmax(1) == y).float().mean().item()}

    def train(self, folder: pathlib.Path, epochs: int = EPOCHS) -> "TableModel":
        (x, y), held_out = self.tensors(self.training), self.tensors(self.validation)
        for epoch in range(epochs):
            for rows in torch.randperm(len(x)).split(BATCH):
                self.step(x[rows], y[rows])
            self.log.append({"epoch": epoch, **self.measure(*held_out)})
        folder.mkdir(parents=True)
        (folder / "log.json").write_text(json.dumps(self.log))
        (folder / "train.json").write_text(json.dumps(self.measure(x, y)))
        torch.save({"encoder": self.encoder, "network": self.network,
                    "optimizer": self.optimizer.state_dict()}, folder / "model.pt")
        return self

    def loaded(self, folder: pathlib.Path) -> "TableModel":
        model, stored = copy.copy(self), torch.load(folder / "model.pt", weights_only=False)
        model.encoder, model.network = stored["encoder"], stored["network"]
        return model

    @torch.inference_mode()
    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        shares = self.network(self.inputs(rows)).softmax(1).numpy()
        return pd.DataFrame({"prediction": np.array(["no", "yes"])[shares.argmax(1)],
                             "no": shares[:, 0], "yes": shares[:, 1]})

    def importance(self) -> dict[str, list[float]]:
        rows, random = self.validation[:MOST_SHUFFLED], np.random.default_rng(0)

        def loss_with_shuffled(name: str) -> float:
            shuffled = rows.assign(**{name: random.permutation(rows[name])})
            return self.measure(*self.tensors(shuffled))["loss"]

        return {name: [loss_with_shuffled(name) for _ in range(SHUFFLES)]
                for name in rows if name != TARGET}

    def range_test(self) -> None:
        x, y = self.tensors(self.training)
        for rate in np.geomspace(1e-6, 10, RANGE_STEPS):
            self.optimizer.param_groups[0]["lr"] = float(rate)
            rows = torch.randint(len(x), (BATCH,))
            self.step(x[rows], y[rows])

    def export(self, file: pathlib.Path) -> None:
        torch.onnx.export(self.network, (self.inputs(self.table[:1]),), file, dynamo=False)


def sweep(table: pd.DataFrame, folder: pathlib.Path, runs: int) -> None:
    for seed in range(runs):
        TableModel(table).train(folder / str(seed))


def logs_of(sweep_folder: pathlib.Path) -> pd.DataFrame:
    return pd.DataFrame([record for file in sweep_folder.glob("*/log.json")
                         for record in json.loads(file.read_text())])


def summary_of(sweep_folder: pathlib.Path) -> pd.DataFrame:
    return logs_of(sweep_folder).groupby("epoch").agg(["mean", "std"])


def plot(sweep_folder: pathlib.Path, file: pathlib.Path) -> None:
    figure = matplotlib.figure.Figure(figsize=(6, 4), dpi=200)
    logs_of(sweep_folder).groupby("epoch")["loss"].mean().plot(ax=figure.subplots(), legend=True)
    figure.savefig(file)


def report(sweep_folder: pathlib.Path, file: pathlib.Path) -> None:
    plot(sweep_folder, file.with_suffix(".svg"))
    file.write_text(summary_of(sweep_folder).to_html() + file.with_suffix(".svg").read_text())


def hashes_of(files: typing.Iterable[pathlib.Path]) -> list[str]:
    return [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]


def pack(folder: pathlib.Path, file: pathlib.Path) -> None:
    with tarfile.open(file, "w:gz", compresslevel=6) as archive:
        archive.add(folder, folder.name)
