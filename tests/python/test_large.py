"""Data from memory that is large enough for the cache, or too large for the memory."""

import pathlib

from harness import PackageTest, netkiln, np, pd, run_bytes, small_experiment

EXPERIMENT = small_experiment() | {"split": {"validation": 1000}, "training": {"steps": 3}}
EXPERIMENT["model"]["layers"].pop(0)


class Large(PackageTest):
    def assert_cache_has_no_rows(self):
        sizes = [file.stat().st_size for file in pathlib.Path("cache").rglob("*") if file.is_file()]
        self.assertLess(sum(sizes), 10_000)

    def test_no_copy_stays_in_the_cache(self):
        x = np.random.default_rng(0).normal(size=(170_000, 100))
        y = x[:, 0] > 0
        netkiln.run(EXPERIMENT, data=(x, y))
        self.assert_cache_has_no_rows()
        netkiln.Classifier(quick=True, overrides={
            "model": EXPERIMENT["model"], "training.epochs": None, "training.steps": 3,
            "dataset.bins": 0}).fit(x[:, :50], y)
        self.assert_cache_has_no_rows()

    def test_a_frame_trains_in_less_memory_than_it_takes(self):
        x = np.lib.format.open_memmap("x.npy", "w+", np.float64, (10, 3_000_000))
        for column in x:
            column[:] = np.random.default_rng(0).permutation(len(column)) / 7
        x[0] = x[0] > 200_000
        netkiln.run(EXPERIMENT, {"dataset.target": "0"}, data=pd.DataFrame(x.T), out="free")
        self.python(f"""
            import resource, numpy, pandas, netkiln
            netkiln.check({EXPERIMENT}, data=(numpy.eye(2000, 2), numpy.arange(2000) % 2))
            frame = pandas.DataFrame(numpy.load("x.npy", "r").T, copy=False)
            taken = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_DATA, (taken + 150 * 10 ** 6,) * 2)
            netkiln.run({EXPERIMENT}, {{"dataset.target": "0"}}, data=frame, out="limited")""")
        self.assertEqual(run_bytes("limited"), run_bytes("free"))
        self.assert_cache_has_no_rows()
