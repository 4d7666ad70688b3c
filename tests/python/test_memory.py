"""Training on DataFrames and arrays."""

import datetime
import decimal
import json
import os
import pathlib
import shutil
import tarfile

from harness import PackageTest, netkiln, np, pd, run_bytes, shop, small_experiment


def packed_names(archive):
    with tarfile.open(archive) as packed:
        return [name.partition("/")[2] for name in packed.getnames()]


class Memory(PackageTest):
    def test_a_frame_trains_as_the_file_that_it_was_read_from(self):
        shop().to_csv("shop.csv", index=False, sep=";", decimal=",")
        experiment = small_experiment(type="csv", path="shop.csv", target="sold", separator=";",
                                      decimal="comma")
        pathlib.Path("shop.yaml").write_text(json.dumps(experiment))
        self.program("run", "shop.yaml", "--out", "theirs")
        frame = pd.read_csv("shop.csv", sep=";", decimal=",", float_precision="round_trip")
        os.remove("shop.csv")
        self.assertEqual(run_bytes(netkiln.run("shop.yaml", data=frame).path), run_bytes("theirs"))

    def test_arrays_train_as_an_npz_file(self):
        random = np.random.default_rng(0)
        x, y = random.normal(size=(90, 4, 3)).astype("f4"), random.choice(["a", "b"], 90)
        np.savez("xy.npz", x_train=x, y_train=y)
        theirs = netkiln.run(small_experiment(type="npz", path="xy.npz"))
        for data in ((x, y), (x, pd.Series(y)), {"x_train": x, "y_train": list(y)}):
            run = netkiln.run(small_experiment(), data=data)
            self.assertEqual(run_bytes(run.path), run_bytes(theirs.path))

    def test_the_run_keeps_the_data_and_so_verifies_resumes_and_reproduces(self):
        experiment = small_experiment(path=shop(), test_path=shop(50, seed=1), target="sold")
        longer = netkiln.run(experiment, {"training.epochs": 20})
        self.assertEqual(netkiln.run(experiment, out="first").metrics["test"]["rows"], 50)
        os.rename("first", "moved")
        self.assertNotIn("python-netkiln", pathlib.Path("moved/run.json").read_text())
        self.assertNotIn("not checked", self.program("verify", "moved").stdout)
        self.assertIn("identical", self.program("reproduce", "moved", "--out", "again").stdout)
        self.program("resume", "moved", "training.epochs=15")
        run = netkiln.load("moved").resume({"training.epochs": 20})
        self.assertEqual(run_bytes(run.path), run_bytes(longer.path))
        with open("moved/data/test.safetensors", "a") as file:
            file.write("more")
        self.assertIn("data/test.safetensors is changed",
                      self.program("verify", "moved", status=1).stdout)
        shutil.rmtree("moved")
        self.program("evaluate", "again")
        self.program("run", "again/config.yaml", "--out", "third")
        self.assertEqual(run_bytes("third"), run_bytes("again"))

    def test_pack_leaves_the_data_out_unless_asked(self):
        run = netkiln.run(small_experiment(target="sold"), data=shop(), out="shop")
        self.program("pack", "shop", "--out", "bare.tar.gz")
        self.program("pack", "shop", "--out", "whole.tar.gz", "--with-data")
        self.assertEqual(set(packed_names("whole.tar.gz")) - set(packed_names("bare.tar.gz"))
                         - {"data"}, {"data/data.safetensors"})
        self.assertIn("identical", self.program("reproduce", "whole.tar.gz").stdout)
        # A file of that name in the current folder has nothing to do with it.
        os.mkdir("data")
        pathlib.Path("data/data.safetensors").write_text("other")
        self.assertIn("not checked", self.program("verify", "bare.tar.gz").stdout)
        self.assertIn("is missing", self.program("reproduce", "bare.tar.gz", status=2).stderr)
        self.program("reproduce", "bare.tar.gz", "--data", "shop")
        pd.testing.assert_frame_equal(netkiln.load("bare.tar.gz").predict(shop()),
                                      run.predict(shop()))

    def test_every_kind_of_column_is_read_as_what_it_is(self):
        count = np.arange(60)
        days = pd.Timestamp("2024-03-01 10:30:15.250") + pd.to_timedelta(count, "D")
        kinds = {
            "number": [count.astype("int8"), (count / 7).astype("float32"), count * 1e-30,
                       count.astype("float16"), pd.array(count, "Int64"),
                       pd.array(count / 7, "Float64"), pd.to_timedelta(count, "min"),
                       [decimal.Decimal(int(each)) / 8 for each in count],
                       pd.arrays.SparseArray(count / 2)],
            "text": [count % 2 == 0, pd.array(count % 2 == 0, "boolean"), pd.Categorical(count % 3),
                     pd.array(['# "a",\nb', "é🙂", "=1"] * 20, "string"), [b"a", b"b"] * 30,
                     pd.cut(count, 3)],
            "date": [days, days.tz_localize("Asia/Tokyo"), days.date, days.to_period("Q")],
            "time": [[datetime.time(int(each) % 24, 30) for each in count]]}
        named = {f"{kind}{i}": pd.Series(values).where(count != 5) if i % 2 else pd.Series(values)
                 for kind, columns in kinds.items() for i, values in enumerate(columns)}
        frame = pd.DataFrame({**named, "y": count})
        frame.index = [7] * 60
        experiment = small_experiment("mse", target="y")
        lines = [line.split() for line in str(netkiln.check(experiment, data=frame)).splitlines()]
        self.assertEqual({line[0]: line[1].strip(",") for line in lines
                          if line and line[0] in named},
                         {name: name.rstrip("0123456789") for name in named})
        run = netkiln.run(experiment, data=frame, out="kinds")
        self.assertEqual(run.metrics["train"]["rows"] + run.metrics["validation"]["rows"], 60)
        self.assert_predicts_as_program(run.predict(frame), "kinds", "kinds/data/data.safetensors")

    def test_dates_times_and_gaps_have_the_values_that_a_file_gives_them(self):
        count = np.arange(60)
        moments = pd.Timestamp("2024-03-01") + pd.to_timedelta(count * 30, "h")
        frame = pd.DataFrame({"naive": moments, "zoned": moments.tz_localize("Asia/Tokyo"),
                              "day": moments.date, "clock": moments.time,
                              "whole": pd.array(count ** 6, "Int64"), "y": count % 3 * 1.0})
        frame = frame.mask(np.eye(60, 6, dtype=bool))
        frame.to_csv("rows.csv", index=False)
        self.assertEqual(*(run_bytes(netkiln.run(small_experiment(target="y", type="csv"),
                                                 data=data).path) for data in (frame, "rows.csv")))

    def test_nothing_is_guessed_of_texts_or_of_rows(self):
        labels = ["NA", "007", "7.5", "null", "TRUE"]
        frame = pd.DataFrame({"name": ["Total", "name", *labels * 6, "Total"],
                              "version": [f"1.{number}" for number in range(11)] * 3,
                              "amount": [1.0] * 32 + [32.0],
                              "y": [*labels * 6, "NA", "NA", "NA"]})
        frame.iloc[5, :3] = None
        run = netkiln.run(small_experiment(target="y"), {"split": None}, data=frame, out="r")
        self.assertEqual(run.metrics["train"]["rows"], 33)
        encoding = json.loads(pathlib.Path("r/encoding.json").read_text())
        name, version, _ = encoding["inputs"]["columns"]
        self.assertCountEqual(name["categories"], ["Total", "name", "", *labels])
        self.assertCountEqual(version["categories"], ["", *set(frame.version.dropna())])
        self.assertCountEqual(encoding["targets"]["classes"], labels)

    def test_texts_are_dates_or_amounts_where_init_or_the_user_lists_them(self):
        days = pd.date_range("2024-01-01", periods=200)
        typed = shop().assign(day=days, share=np.arange(200) % 37 * 1.5)
        frame = typed.assign(day=days.strftime("%d/%m/%Y"), share=typed.share.map("{}%".format),
                             code=np.arange(200) % 30).astype({"code": str})
        with self.assertWarnsRegex(netkiln.NetkilnWarning, "'day', 'share' look like dates"):
            netkiln.check(small_experiment(target="sold"), data=frame)
        experiment = netkiln.init(frame, "sold", quick=True)
        self.assertEqual((experiment["dataset"]["numeric"], experiment["split"]["by"]),
                         (["day", "share"], "day"))
        run = netkiln.run(experiment, {"training.epochs": 2})
        pd.testing.assert_frame_equal(run.predict(frame),
                                      run.predict(typed.assign(code=frame.code)))

    def test_ids_keep_all_their_digits(self):
        frame = shop().assign(key=2 ** 60 + np.arange(200) // 100)
        netkiln.run(small_experiment(target="sold", categorical=["key"]), data=frame, out="r")
        self.assertIn(str(2 ** 60 + 1), pathlib.Path("r/encoding.json").read_text())

    def test_a_frame_and_a_file_may_be_each_others_test_set(self):
        shop().to_csv("train.csv", index=False)
        shop(50, seed=1).to_csv("test.csv", index=False)
        figures = [netkiln.run(small_experiment(target="sold", type="csv", path=train,
                                                test_path=test)).metrics
                   for train in (shop(), "train.csv") for test in (shop(50, seed=1), "test.csv")]
        self.assertEqual(figures, figures[:1] * 4)

    def test_a_damaged_stored_table_is_refused(self):
        netkiln.run(small_experiment(target="sold"), data=shop(), out="r")
        stored = pathlib.Path("r/data/data.safetensors").read_bytes()
        for damaged, phrase in [(stored[:-9], "cut short"),
                                (stored.replace(b'"text"', b'"tuxt"'), "unknown type"),
                                (stored.replace(b"lamp\0", b"lamp_"), "a text that it lacks"),
                                (stored.replace(b"lamp", b"l\xFCmp"), "damaged texts")]:
            pathlib.Path("bad").write_bytes(damaged)
            with self.subTest(phrase), self.refused(phrase):
                netkiln.check(small_experiment(target="sold", type="csv"), data="bad")

    def test_columns_may_have_any_names(self):
        frame = shop()
        theirs = netkiln.run(small_experiment(target="sold"), data=frame).predict(frame)
        two_levels = pd.MultiIndex.from_product([["a", "b"], ["x", "y"]])
        for names, target in ((range(4), 3), (two_levels, "b_y"),
                              ([" the\nprice\n", "", "e\u0301", "#体重"], "#体重")):
            renamed = frame.set_axis(names, axis=1)
            run = netkiln.run(small_experiment(target=target), data=renamed)
            pd.testing.assert_frame_equal(run.predict(renamed), theirs)

    def test_bad_data_is_refused_by_its_place_and_leaves_nothing(self):
        frame, table = shop(), small_experiment(target="sold")
        x = np.ones((20, 2))
        x[3, 1] = np.nan
        for experiment, data, phrase in [
                (small_experiment(target="soldd"), frame, "data.safetensors has no column 'soldd'"),
                (table, frame.iloc[:0], "no rows"),
                (table, pd.DataFrame(), "empty"),
                (table, frame.assign(tags=[[0.5, 1.5]] * 200), "column 'tags'"),
                (table, frame.assign(wave=1j), "column 'wave'"),
                (small_experiment(), (x, np.arange(20) % 2), "NaN"),
                (small_experiment(), (x[4:], np.arange(20) % 2), "16"),
                (small_experiment(), ([[1, 2], [3]], [0, 1]), "'x' is not an array"),
                (small_experiment(), 5, "not an array")]:
            with self.subTest(phrase), self.refused(phrase) as caught:
                netkiln.run(experiment, data=data)
            self.assertNotIn("python-netkiln", str(caught.exception))
        self.assertEqual(os.listdir(), [])
