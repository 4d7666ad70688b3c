"""The package beside PyTorch and Arrow, in the Python of the environment that PEERS names."""

import importlib.util

from harness import PackageTest, netkiln, pd, run_bytes, shop, small_experiment

TORCH = """
import torch
torch.set_num_threads(3)
torch.manual_seed(0)
x = torch.randn(600, 8)
y = (x[:, 0] * x[:, 1] > 0).long()
net = torch.nn.Sequential(torch.nn.Linear(8, 64), torch.nn.ReLU(), torch.nn.Linear(64, 2))

def train_torch():
    optimizer = torch.optim.Adam(net.parameters(), 0.02)
    for _ in range(60):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(net(x), y).backward()
        optimizer.step()
    assert (net(x).argmax(1) == y).float().mean() > 0.9

train_torch()
"""
NETKILN = f"""
import netkiln, numpy
rows = numpy.random.default_rng(0).normal(size=(64, 8, 8, 3))
pictures = {small_experiment()}
pictures["model"]["layers"][0] = dict(type="conv2d", filters=4, kernel=3, stride=2)
print(netkiln.run(pictures, data=(rows, numpy.arange(64) % 2)).predict(rows).p_1.tolist())
"""
BOTH = """
import ssl, PIL.Image
assert netkiln.Classifier(epochs=30).fit(x, y).score(x, y) > 0.8
train_torch()
assert torch.get_num_threads() == 3
assert (torch.full([10 ** 6], 1e-38) / 8).min() > 0
"""


class Peers(PackageTest):
    def require(self, module):
        if importlib.util.find_spec(module) is None:
            self.skipTest(f"PEERS names no Python with {module}")

    def test_pytorch_may_come_before_or_after(self):
        self.require("torch")
        alone = self.python(NETKILN)
        for parts in ((TORCH, NETKILN, BOTH), (NETKILN, TORCH, BOTH)):
            self.assertEqual(self.python("".join(parts)), alone)

    def test_a_parquet_file_trains_through_pandas_or_arrow(self):
        self.require("pyarrow")
        import pyarrow.parquet
        frame = shop().assign(day=pd.date_range("2024-01-01", periods=200))
        frame.to_parquet("shop.parquet")
        theirs = netkiln.run(small_experiment(target="sold"), data=frame)
        for data in (pd.read_parquet("shop.parquet"), pyarrow.parquet.read_table("shop.parquet"),
                     pd.read_parquet("shop.parquet", dtype_backend="pyarrow")):
            run = netkiln.run(small_experiment(target="sold"), data=data)
            self.assertEqual(run_bytes(run.path), run_bytes(theirs.path))
            self.assertEqual(run.predict(data).p_yes.tolist(), theirs.predict(frame).p_yes.tolist())
