"""`init --task forecast`, untouched, on files whose right forecasts are known."""

import csv
import datetime
import io
import json
import math
import random
import re
import shutil
import statistics

from harness import SOURCE, StudyTest, run_json

WEEK = [100, 90, 95, 110, 150, 220, 40]
MONDAY = datetime.date(2022, 1, 3)
#: The statistical forecast that the network starts from needs no training.
BRIEFLY = ["training.steps=30"]


def day(number):
    return MONDAY + datetime.timedelta(number)


def table(header, rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


class ForecastTest(StudyTest):
    def setUp(self):
        super().setUp()
        self.random = random.Random(0)

    def sales(self, number, level=1.0):
        return round(level * (WEEK[number % 7] + self.random.gauss(0, 4)), 4)

    def train(self, text, *overrides, horizon=7, target=("--target", "last")):
        """Returns what `init` said."""
        self.write("t.csv", text)
        said = self.netkiln("init", "t.csv", *target, "--task", "forecast", "--horizon", horizon,
                            "--out", "f.yaml").stderr
        self.printed = self.netkiln("run", "f.yaml", *overrides, "--out", "run").stdout
        self.info = run_json(self.folder / "run")
        return said

    def forecast(self, file="t.csv", run="run"):
        text = self.netkiln("predict", run, "--input", file).stdout
        return list(csv.DictReader(io.StringIO(text)))

    def assert_near(self, lines, expected, share):
        self.assertEqual(len(lines), len(expected))
        for line, value in zip(lines, expected):
            self.assertAlmostEqual(float(line["prediction"]), value, delta=share * abs(value))

    def test_a_shops_days_keep_their_weekdays_through_gaps(self):
        days = [i for i in range(300) if i % 7 != 6 and (i > 290 or self.random.random() > 0.15)]
        rows = [(day(i), "" if i % 31 == 5 else self.sales(i)) for i in reversed(days)]
        self.train(table("date,sales", rows), *BRIEFLY)
        lines = self.forecast()
        wanted = [i for i in range(300, 309) if i % 7 != 6][:7]
        self.assertEqual([line["date"] for line in lines], [str(day(i)) for i in wanted])
        self.assert_near(lines, [WEEK[i % 7] for i in wanted], 0.08)
        self.assertLess(self.info["metrics"]["test"]["rmse"], 5.5)
        self.assertLess(self.info["baseline"]["guesses"]["last_season"]["rmse"], 8)

    def test_series_of_any_scale_and_length_weigh_the_same_and_all_get_a_forecast(self):
        levels = {"a": 0.01, "b": 1, "c": 1e6}
        values = {name: [self.sales(i, level) for i in range(140 - 14 * place)]
                  for place, (name, level) in enumerate(levels.items())}
        odd = {"flat": [7] * 90, "none": [0] * 90, "two": [3, 4]}
        rows = [(name, day(i), value) for name, own in (values | odd).items()
                for i, value in enumerate(own)]
        self.train(table("shop,date,sales", rows), *BRIEFLY)
        self.write("new.csv", table("shop,date,sales", [*rows, ("new", day(0), 50)]))
        lines = self.forecast("new.csv")
        of = {name: [line for line in lines if line["shop"] == name]
              for name in [*values, *odd, "new"]}
        for name, level in levels.items():
            self.assertEqual(of[name][0]["date"], str(day(len(values[name]))))
            self.assert_near(of[name], [level * value for value in WEEK], 0.12)
        edges = ("flat", 7, 1e-5), ("none", 0, 0), ("two", 3.5, 0.5), ("new", 50, 0.5)
        for name, value, share in edges:
            self.assert_near(of[name], [value] * 7, share)
        for line in lines:
            low, middle, high = (float(line[name]) for name in ("q10", "prediction", "q90"))
            self.assertTrue(0 <= low <= middle <= high)

        # By hand: each series is cut from its own end, and its errors are scaled by its past.
        held = int(re.search(r"test: (\d+)", (self.folder / "f.yaml").read_text())[1])
        by_hand = {"flat": 0, "none": 0}
        for name, y in values.items():
            cut = len(y) - held
            naive = statistics.mean(abs(y[i] - y[i - 7]) for i in range(7, cut))
            by_hand[name] = statistics.mean(
                abs(y[origin + step] - y[origin + step - 7]) / naive
                for origin in range(cut, len(y) - 6) for step in range(7))
        self.assertAlmostEqual(self.info["baseline"]["guesses"]["last_season"]["mase"],
                               statistics.mean(by_hand.values()), places=4)
        worst = json.loads(self.netkiln("evaluate", "run", "--worst", 9, "--json").stdout)["worst"]
        for each in worst:
            self.assertAlmostEqual(each["last_season"], by_hand[each["series"]], places=4)
        lags = [each["mase"] - min(each["last_value"], each["last_season"], each["theta"])
                for each in worst]
        self.assertEqual(lags, sorted(lags, reverse=True))
        self.assertAlmostEqual(statistics.mean(each["mase"] for each in worst),
                               self.info["metrics"]["test"]["mase"], places=4)

    def test_a_promotion_that_is_filled_in_for_the_future_is_used(self):
        flags = [int(self.random.random() < 0.2) for _ in range(280)] + [0, 1, 0, 0, 0, 0, 1]
        rows = [(day(i), flag, self.sales(i) + 120 * flag if i < 280 else "")
                for i, flag in enumerate(flags)]
        self.assertIn("known", self.train(table("date,promo,sales", rows), *BRIEFLY))
        self.assert_near(self.forecast(), [WEEK[i] + 120 * flags[280 + i] for i in range(7)], 0.08)
        self.write("past.csv", table("date,promo,sales", rows[:280]))
        self.refused(["predict", "run", "--input", "past.csv"], "knows 'promo' ahead", "add a row")

    def test_a_flag_that_is_left_empty_is_zero_and_one_value_is_no_certainty(self):
        flags = [self.random.random() < 0.2 or i == 302 for i in range(307)]
        rows = [(day(i), 1 if flag else "", self.sales(0, 1 + flag) if i < 300 else "")
                for i, flag in enumerate(flags)]
        self.train(table("date,promo,sales", rows), *BRIEFLY,
                   target=("--target", "sales", "dataset.known=[promo]"))
        self.assert_near(self.forecast(), [100 * (1 + flag) for flag in flags[300:]], 0.1)
        self.write("new.csv", table("date,promo,sales", rows[299:]))
        for line in self.forecast("new.csv"):
            self.assertGreater(float(line["q90"]), 1.5 * float(line["q10"]))

    def test_other_columns_are_kept_only_where_their_past_helps(self):
        lead = [self.random.gauss(0, 1) for _ in range(703)]
        y = [round(50 + 10 * value + self.random.gauss(0, 1), 3) for value in lead]
        rows = [(i, round(lead[i + 3], 3), self.random.random(), 2 * y[i], y[i])
                for i in range(700)]
        self.train(table("t,lead,noise,twice,y", rows), horizon=2)
        self.assertIn("ignore: [noise, twice]", (self.folder / "f.yaml").read_text())
        self.assertLess(self.info["metrics"]["test"]["rmse"], 5)

    def test_nothing_is_learned_of_noise_and_its_intervals_cover(self):
        rows = [(f"s{i // 60}", i % 60, round(self.random.gauss(0, 1), 3)) for i in range(6000)]
        said = self.train(table("id,t,y", rows), "training.steps=100", horizon=4)
        self.assertNotIn("season", said)
        test = self.info["metrics"]["test"]
        self.assertTrue(0.95 < test["rmse"] < 1.1, test)
        self.assertTrue(0.75 < test["coverage"] < 0.85, test)
        self.assertIn(f"covers {100 * test['coverage']:.1f}% of the test split", self.printed)
        self.assertLess(min(float(line["q10"]) for line in self.forecast()), 0)

    def test_the_figures_know_nothing_of_the_test_rows_and_the_forecast_all(self):
        values = [self.sales(i) for i in range(140)]
        self.train(table("t,y", enumerate(values)), *BRIEFLY)
        self.assertIn("season: 7", (self.folder / "f.yaml").read_text())
        self.write("t.csv", table("t,y", enumerate(values[:-21] + [v + 500 for v in values[-21:]])))
        self.netkiln("run", "f.yaml", *BRIEFLY, "--out", "other", "--threads", 3)
        for name, is_same in (("model.safetensors", True), ("encoding.json", True),
                              ("metrics.jsonl", True), ("refit.safetensors", False)):
            self.assertEqual((self.folder / "run" / name).read_bytes()
                             == (self.folder / "other" / name).read_bytes(), is_same, name)
        measured = json.loads(self.netkiln("evaluate", "other", "--json").stdout)
        self.assertEqual(measured["mase"],
                         run_json(self.folder / "other")["metrics"]["test"]["mase"])
        self.assertNotEqual(self.forecast(run="run"), self.forecast(run="other"))
        self.assertIn("refit.safetensors is the same", self.netkiln("reproduce", "other").stdout)

    def test_mase_and_coverage_are_those_of_the_forecast_from_before_the_test_rows(self):
        series = {name: [self.sales(i, level) for i in range(70)]
                  for name, level in (("a", 1), ("b", 900))}

        def first(count):
            return table("id,date,y", ((name, day(i), values[i])
                                       for name, values in series.items() for i in range(count)))

        self.train(first(70), *BRIEFLY, "split.test=7", "training.refit=false")
        self.write("past.csv", first(63))
        errors, covered = [], []
        for number, line in enumerate(self.forecast("past.csv")):
            values = series[line["id"]]
            truth = values[63 + number % 7]
            naive = statistics.mean(abs(values[i] - values[i - 7]) for i in range(7, 63))
            errors.append(abs(float(line["prediction"]) - truth) / naive)
            covered.append(float(line["q10"]) <= truth <= float(line["q90"]))
        measured = self.info["metrics"]["test"]
        self.assertAlmostEqual(measured["mase"], statistics.mean(errors), 3)
        self.assertAlmostEqual(measured["coverage"], statistics.mean(covered), 5)

    def test_the_quantile_loss_finds_a_tables_quantiles(self):
        self.write("t.csv", table("x,y", ((i % 2, i // 2 * (1 + i % 2)) for i in range(202))))
        self.write("q.yaml", "dataset: {type: csv, path: t.csv, target: y}\n"
                   "model: {layers: [{type: linear, units: auto}]}\n"
                   "loss: {type: quantile, quantiles: [0.2, 0.9]}\n"
                   "optimizer: {type: adam, learning_rate: 0.05}\nschedule: cosine\n"
                   "training: {steps: 400, batch_size: 202}\n")
        self.netkiln("run", "q.yaml", "--out", "run")
        for size, line in zip((1, 2), self.forecast()):
            for name, value in ("q20", 20), ("prediction", 50), ("q90", 90):
                self.assertAlmostEqual(float(line[name]), size * value, delta=2 * size)

    def test_what_has_never_been_negative_is_not_forecast_so(self):
        rows = [(i, round(200 - 2.5 * i + self.random.random(), 2)) for i in range(80)]
        self.train(table("t,y", rows), *BRIEFLY)
        self.assertEqual({float(line["prediction"]) for line in self.forecast()[2:]}, {0})

    def test_four_years_in_each_row_give_a_year_with_any_quantiles(self):
        def value(product, month):
            return 100 * product + 30 * math.sin(month * math.pi / 6) + month

        header = "product," + ",".join(f"{2021 + i // 12}-{i % 12 + 1:02}" for i in range(48))
        rows = [(f"p{product}",
                 *(round(value(product, i) + self.random.random(), 1) for i in range(48)))
                for product in (1, 2)]
        self.train(table(header, rows), *BRIEFLY, "loss.quantiles=[0.025,0.5,0.975]", horizon=12,
                   target=())
        lines = self.forecast()
        self.assertEqual(list(lines[0]), ["product", "time", "prediction", "q2.5", "q50", "q97.5"])
        self.assertEqual(lines[11]["time"], "2025-12-01")
        self.assert_near(lines, [value(p, i) for p in (1, 2) for i in range(48, 60)], 0.1)
        self.write("long.csv", table("product,time,value", (
            (row[0], month, cell) for row in rows
            for month, cell in zip(header.split(",")[1:], row[1:]))))
        self.assertEqual(self.forecast("long.csv"), lines)
        self.netkiln("predict", "run", "--input", "t.csv", "--out", "f.svg")
        self.assertIn("95% interval", (self.folder / "f.svg").read_text())
        self.netkiln("report", "run", "--out", "r.html")
        self.assertIn("The band is its 95% interval", (self.folder / "r.html").read_text())

    def test_a_stored_forecast_keeps_its_row_steps_and_its_one_scale(self):
        stored = SOURCE / "tests/archive/format3/packed"
        shutil.unpack_archive(stored / "shops.tar.gz", self.folder)
        expected = list(csv.DictReader(io.StringIO((stored / "shops.csv").read_text())))
        lines = self.forecast("shops/data/shops.csv", "shops")
        self.assertEqual([line["date"] for line in lines], [line["date"] for line in expected])
        self.assert_near(lines, [float(line["prediction"]) for line in expected], 1e-5)
        self.netkiln("reproduce", "shops", "--out", "again")
        before, again = (run_json(self.folder / name) for name in ("shops", "again"))
        self.assertEqual(again["baseline"]["guesses"], before["baseline"]["guesses"])
        self.assertAlmostEqual(again["metrics"]["test"]["rmse"],
                               before["metrics"]["test"]["rmse"], 3)
        self.netkiln("resume", "shops", "training.epochs=4")
