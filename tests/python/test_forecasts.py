"""A forecast has its frame's own index and time zone."""

from harness import PackageTest, netkiln, np, pd


def trained(frame, target, horizon=3):
    experiment = netkiln.init(frame, target, task="forecast", horizon=horizon, quiet=True)
    return netkiln.run(experiment, {"training.steps": 10}, quiet=True)


class ForecastTest(PackageTest):
    def test_the_index_is_the_time_and_its_clock_may_change_ahead(self):
        days = pd.date_range("2024-01-01", periods=93, tz="Europe/Berlin", name="day")
        frame = pd.DataFrame({"y": 10.0 * days.dayofweek + 5}, index=days)
        run = trained(frame[:90][::-1], "y")
        for history in frame[:90], frame.y[:90][::-1]:
            answers = run.predict(history)
            pd.testing.assert_index_equal(answers.index, days[90:])
            self.assertEqual(list(answers), ["prediction", "q10", "q90"])
            np.testing.assert_allclose(answers.prediction, frame.y[90:], atol=1)
        self.assertEqual(list(run.predict(frame[:90].reset_index()).day), list(days[90:]))

    def test_hours_go_on_through_a_change_of_the_clocks(self):
        hours = pd.date_range("2023-10-25", periods=102, freq="60min", tz="Europe/Berlin")
        frame = pd.DataFrame({"y": np.arange(102.0)}, index=hours)
        answers = trained(frame[:98], "y", 4).predict(frame[:98])
        pd.testing.assert_index_equal(answers.index, hours[98:])

    def test_series_may_be_named_in_the_index_with_periods_or_lie_in_rows(self):
        months = pd.period_range("2020-01", periods=39, freq="M", name="month")
        wide = pd.DataFrame([np.arange(39.0) + 100, np.arange(39.0) * 2], columns=months,
                            index=pd.Index(["007", "8"], name="shop"))
        long = wide.iloc[:, :36].stack().rename("y").to_frame()
        wanted = wide.iloc[:, 36:].stack()
        for history, target in (long, "y"), (wide.iloc[:, :36], None):
            answers = trained(history, target).predict(history)
            self.assertEqual(list(answers.index), list(wanted.index))
            np.testing.assert_allclose(answers.prediction, wanted, rtol=0.03)
