#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct SeriesDataset : Dataset, SeriesOptions {
  Path path;

  static void describe(Spec<SeriesDataset>& spec) {
    using Self = SeriesDataset;
    spec.summary(
        "A table of one time series or many. The input is window × channels, with the targets "
        "first, and the target is the horizon × targets that follow. Layers may also read "
        "`observed`, `ahead`, `attributes`, `statistical` and `guesses`.");
    spec.option("path", &Self::path, "The table.").required();
    spec.option("time", &Self::time,
                "A column of dates or numbers, or several such as year, month and day. By default "
                "as found.");
    spec.option("target", &Self::target, "The columns to forecast. By default all of numbers.");
    spec.option("id", &Self::series_ids,
                "The column, or the columns, whose values name a series. By default as found.");
    spec.option(
            "form", &Self::form,
            "`long` has a row for each step, and `wide` one for each series. By default as found.")
        .one_of({"long", "wide"});
    spec.option("steps", &Self::steps,
                "With `time`, a step is a time, and one without a row is a missing value. With "
                "`rows`, each row is one step.")
        .one_of({"time", "rows"});
    spec.option("known", &Self::known,
                "Columns whose future is known. By default those that are filled in after the "
                "last target.");
    spec.option("window", &Self::window, "How many steps the model sees.")
        .at_least(1)
        .at_most(longest_context);
    spec.option("horizon", &Self::horizon, "How many steps it forecasts.")
        .at_least(1)
        .at_most(longest_context);
    spec.option("season", &Self::season,
                "The steps of a season, or 1 for none. By default a day, a week or a year, or as "
                "the values show.")
        .at_least(1);
    spec.option(
            "scale", &Self::scale,
            "With `window`, each window's targets are scaled by its own past. With `shared`, by "
            "all training rows. By default `window` for several series.")
        .one_of({"window", "shared"});
    spec.option("origins", &Self::origins,
                "Trains only on the latest so many windows of each series.")
        .at_least(1);
    spec.option("allow_negative", &Self::allow_negative,
                "Lets a forecast fall below zero though its series never has.");
    spec.option("rows", &Self::rows, "Uses only so many rows, the earliest.").at_least(1);
    spec.option("features", &Self::features,
                "The columns to learn from beside the targets. By default all the others.");
    spec.option("ignore", &Self::ignore, "Columns to leave out.");
    spec.option("categorical", &Self::categorical, "Columns that are categories even if numeric.");
    spec.option("numeric", &Self::numeric,
                "Columns that are quantities even if they look like codes, as 007 does.");
    describe_spelling(spec);
  }

  RawData open(const DataRequest& request) const override {
    return read_series(path.text, *this, request);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_series, registry) { registry.add<netkiln::SeriesDataset>("series"); }
