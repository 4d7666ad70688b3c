"""`Run.predict` against `netkiln predict`."""

import concurrent.futures
import io
import pathlib
import pickle

from harness import PackageTest, netkiln, np, pd, shop, small_experiment

from PIL import Image


class Tables(PackageTest):
    def setUp(self):
        super().setUp()
        frame = shop().assign(item=[f"n{number}" for number in range(200)])
        self.trained = netkiln.run(small_experiment(target="sold", id="item"), data=frame, out="r")
        self.new = shop(3000, seed=1).drop(columns="sold").assign(item=np.arange(3000) * 3)

    def test_a_frame_gets_the_commands_columns_and_keeps_its_index(self):
        self.new.to_csv("new.csv", index=False)
        other = self.new.iloc[:, ::-1].rename(columns={"price": "Price"}).assign(tags=[[]] * 3000)
        other.index = other.index[::-1]
        answers = self.trained.predict(other)
        self.assertEqual(list(answers.columns), ["item", "prediction", "p_no", "p_yes"])
        self.assertTrue(answers.index.equals(other.index))
        self.assert_predicts_as_program(answers, "r", "new.csv")
        self.assert_predicts_as_program(self.trained.predict("new.csv"), "r", "new.csv")

    def test_records_and_a_dict_of_columns_are_tables_too(self):
        new = self.new.drop(columns="item").head()
        for data in (new.to_dict("records"), new.to_dict("list")):
            pd.testing.assert_frame_equal(self.trained.predict(data), self.trained.predict(new))
        pd.testing.assert_frame_equal(self.trained.predict(new.iloc[2]),
                                      self.trained.predict(new.iloc[2:3]))

    def test_a_row_of_missing_values_gets_an_answer(self):
        answers = self.trained.predict(pd.DataFrame({"price": [None], "kind": [None],
                                                     "noise": [np.nan]}))
        self.assertAlmostEqual(answers.p_no[0] + answers.p_yes[0], 1, places=6)

    def test_an_unknown_category_is_warned_of(self):
        with self.assertWarnsRegex(netkiln.NetkilnWarning, "'chair'"):
            self.trained.predict(self.new.head().assign(kind="chair"))

    def test_wrong_columns_types_and_shapes_are_refused(self):
        for data, phrase in [(self.new.drop(columns="price"), "there is no column 'price'"),
                             (self.new.assign(price="dear"), "'dear'"),
                             (self.new.assign(price=1e300), "too large"),
                             (self.new.iloc[:0], "no rows"),
                             (pd.DataFrame(), "no rows"),
                             (np.ones((4, 7)), "by its name"),
                             (np.ones((4, 0)), "no values"),
                             ({"price": [1, 2], "kind": ["lamp"]}, "same number of rows"),
                             ({"price": np.ones((1, 2)), "kind": "lamp", "noise": 0}, "2 values"),
                             ({"price": {1, 2}}, "no order"),
                             (["lamp"], "cannot be the model's table"),
                             (None, "not an array"),
                             ("absent.csv", "absent.csv")]:
            with self.subTest(phrase), self.refused(phrase):
                self.trained.predict(data)

    def test_many_threads_and_a_pickled_run_get_the_same_answers(self):
        answers = self.trained.predict(self.new)
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            for each in pool.map(self.trained.predict, [self.new] * 12):
                pd.testing.assert_frame_equal(each, answers, check_exact=True)
        again = pickle.loads(pickle.dumps(self.trained))
        pd.testing.assert_frame_equal(again.predict(self.new), answers, check_exact=True)


class OtherModels(PackageTest):
    def test_arrays_in_any_layout_get_the_answers_of_an_npy_file(self):
        random = np.random.default_rng(0)
        x = random.integers(0, 256, (80, 6, 6, 1), dtype=np.uint8)
        run = netkiln.run(small_experiment(scale=0.004), data=(x, np.arange(80) % 3), out="r")
        np.save("x.npy", x)
        for same in (x, x.astype(">i4"), np.asfortranarray(x.astype("f4")), x.tolist(),
                     x.repeat(2, axis=0)[::2], {"input": x}, pd.DataFrame(x.reshape(80, -1))):
            self.assert_predicts_as_program(run.predict(same), "r", "x.npy")
        self.assertEqual(run.predict(x).prediction.dtype, np.int64)
        with self.refused("6×6×1"):
            run.predict(x[:, :5])

    def test_several_heads_and_free_text(self):
        frame = shop().assign(note=lambda rows: "a fine " + rows.kind + " for you")
        experiment = netkiln.init(frame, ["sold", "price"], dataset={"text": ["note"]})
        run = netkiln.run(experiment, {"training.epochs": 1}, out="r")
        frame.to_csv("rows.csv", index=False)
        self.assert_predicts_as_program(run.predict(frame), "r", "rows.csv")

    def test_a_column_of_pictures_names_and_an_embedded_one(self):
        pathlib.Path("photos").mkdir()
        for level in (0, 255):
            Image.new("L", (4, 4), level).save(f"photos/{level}.png")
        frame = pd.DataFrame({"photo": ["0.png", "255.png"] * 30, "seller": np.arange(60) % 7,
                              "lit": ["no", "yes"] * 30}, index=np.arange(60) + 100)
        experiment = small_experiment(target="lit", images=["photo"], embed=["seller"],
                                      image_folder="photos")
        experiment["model"]["layers"][:1] = [
            {"type": "embedding", "name": "who", "size": 2, "inputs": ["seller"]},
            {"type": "flatten", "name": "pixels", "inputs": ["photo"]},
            {"type": "concat", "inputs": ["who", "pixels"]}]
        run = netkiln.run(experiment, {"training.epochs": 30}, data=frame, out="r")
        self.assertEqual(run.predict(frame).prediction.to_dict(), frame.lit.to_dict())
        self.assertIn("identical", self.program("reproduce", "r").stdout)

    def test_a_list_of_texts(self):
        frame = pd.DataFrame({"note": ["good thing", "bad thing"] * 30,
                              "liked": [True, False] * 30})
        experiment = small_experiment(target="liked", text=["note"])
        experiment["model"]["layers"][:1] = [{"type": "embedding", "size": 4}, "global_avg_pool1d"]
        run = netkiln.run(experiment, {"training.epochs": 40}, data=frame)
        for texts in (["bad", "good"], pd.Series(["bad", "good"])):
            self.assertEqual(run.predict(texts).prediction.tolist(), [False, True])

    def test_a_forecast_has_the_days_that_follow(self):
        days = pd.date_range("2024-01-01", periods=90)
        frame = pd.concat(pd.DataFrame({"shop": name, "day": days, "sales": level + days.dayofweek})
                          for name, level in (("north", 10), ("south", 30)))
        experiment = small_experiment("mse", type="series", time="day", id="shop", target="sales",
                                      window=14, horizon=3)
        answers = netkiln.run(experiment, data=frame, out="r").predict(frame)
        self.assertEqual(list(answers.day), list(pd.date_range("2024-03-31", periods=3)) * 2)
        frame.to_csv("rows.csv", index=False)
        printed = self.program("predict", "r", "--input", "rows.csv").stdout
        pd.testing.assert_frame_equal(answers, pd.read_csv(io.StringIO(printed),
                                                           parse_dates=["day"]), check_dtype=False)

    def test_labels_and_ids_are_spelled_as_in_the_file_whichever_are_predicted(self):
        for labels in (["007", "12", "1.50"], ["TRUE", "FALSE", "1e3"], ["=a", "'=a", "-x"]):
            pathlib.Path("codes.csv").write_text("key,x,code\n" + "".join(
                f"{row:03},{row % 3},{labels[row % 3]}\n" for row in range(60)))
            run = netkiln.run(small_experiment(type="csv", path="codes.csv", target="code",
                                               id="key"), {"training.epochs": 40})
            answers = run.predict("codes.csv")
            self.assertEqual(answers.prediction.tolist(), labels * 20)
            self.assertEqual(answers.key.tolist()[:2], ["000", "001"])
            pathlib.Path("one.csv").write_text("x\n1\n")
            self.assertEqual(run.predict("one.csv").prediction.tolist(), labels[1:2])

    def test_a_tagger_takes_each_text_as_a_sentence(self):
        pathlib.Path("tags.txt").write_text("the D\n007 N\n\n007 N\nruns V\n\n" * 20)
        experiment = small_experiment(type="conll", path="tags.txt", context=4)
        experiment["model"]["layers"] = [{"type": "embedding", "size": 4},
                                         {"type": "linear", "units": "auto"}]
        answers = netkiln.run(experiment, {"training.epochs": 40}).predict(["the 007", "runs"])
        self.assertEqual(answers[["sentence", "token", "prediction"]].values.tolist(),
                         [[1, "the", "D"], [1, "007", "N"], [2, "runs", "V"]])
