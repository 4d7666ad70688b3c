#include <fmt/format.h>

#include <algorithm>
#include <netkiln/entity_tags.hpp>
#include <netkiln/host.hpp>

#include "data/series/forecast_encoding.hpp"
#include "data/statistics.hpp"
#include "data/windows/series_windows.hpp"
#include "init/draft.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr Index days_a_year = 365;

Index option_number(const Draft& draft, const std::string& option) {
  const Choice<Dataset> dataset = draft.dataset.checked();
  return OptionTraits<Index>::read(*dataset.value().find(option), dataset.registry());
}

/// How alike values are that lie so many steps apart, from -1 to 1, within the first series.
double likeness(const Cells& values, Stretch series, Index lag) {
  RunningMoments sums;
  RunningMoments differences;
  for (Index row = series.begin + lag; row < series.end; ++row) {
    sums.add(values.at(row) + values.at(row - lag));
    differences.add(values.at(row) - values.at(row - lag));
  }
  const double together = sums.deviation() * sums.deviation();
  const double apart = differences.deviation() * differences.deviation();
  return together + apart > 0 ? (together - apart) / (together + apart) : 0;
}

/// Whether the means of a series' quarters differ by much, beside the spread within them.
bool drifts(const Cells& values, Stretch series) {
  constexpr Index parts = 4;
  constexpr double most_share = 0.4;
  std::array<RunningMoments, parts> quarters;
  for (Index row = series.begin; row < series.end; ++row) {
    quarters.at((row - series.begin) * parts / (series.end - series.begin)).add(values.at(row));
  }
  RunningMoments means;
  RunningMoments spreads;
  for (const RunningMoments& quarter : quarters) {
    means.add(quarter.count() > 0 ? quarter.mean() : NAN);
    spreads.add(quarter.count() > 0 ? quarter.deviation() : NAN);
  }
  return means.deviation() > most_share * spreads.mean();
}

/// Daily values may follow the year more than the week.
Index choose_season(const RawRows& rows, Stretch series, Draft& draft) {
  constexpr Index year = days_a_year;
  const Column* time = rows.find(Column::Role::order);
  const Index season = time != nullptr ? TimeStep::of(*time, rows).season() : 0;
  const Cells& values = rows.find(Column::Role::target)->cells;
  const auto peak = [&](Index lag) {
    return likeness(values, series, lag) - likeness(values, series, lag / 2);
  };
  if (season == 7 && series.end - series.begin > 2 * year && peak(7) < 0.02 && peak(year) > 0.2) {
    draft.infer("season", Value::of_integer(year), "the values follow the year, and not the week");
    return year;
  }
  return season;
}

}  // namespace

void study_text(const RawData& data, Draft& draft) {
  // Past this size, a few minutes see little of the text unless a token is more than a character.
  constexpr Index most_characters = 4'000'000;
  draft.form = Draft::Form::language;
  draft.rows = data.train.columns[0].length(0);
  if (!draft.pretrained) {
    draft.infer("tokens", draft.rows > most_characters
                              ? Value::map().set("bpe", Value::of_integer(2000))
                              : Value::of_text("characters"));
  }
  const bool reads_far = draft.pretrained && draft.rows >= 50'000;
  draft.infer("context", Value::of_integer(reads_far ? 128 : (draft.rows < 5000 ? 16 : 64)));
  draft.shape = {option_number(draft, "context")};
  draft.targets = {{.reason = "the target is each next token"}};
}

void study_answers(Draft& draft) {
  draft.form = Draft::Form::answers;
  draft.targets = {{.reason = "the target is each token of the answer, and its end"}};
}

void study_sentences(const RawData& data, Draft& draft) {
  draft.form = Draft::Form::tagging;
  const std::vector<std::string>& tags = data.train.find(Column::Role::target)->texts;
  draft.targets = {{.reason = "each token has one of the tags " + some_of(tags, 3),
                    .has_entities = has_entity_tags(tags)}};
}

void study_sequences(const RawData& data, Draft& draft) {
  const Column& cases = data.train.columns[0];
  draft.form = Draft::Form::sequences;
  draft.shape = {cases.start(data.train.count) / data.train.count, cases.shape.last()};
}

void study_series(const RawData& data, Draft& draft) {
  const RawRows& rows = data.train;
  const std::vector<Stretch> all = whole_series(rows);
  Stretch longest =
      *std::ranges::max_element(all, {}, [](Stretch each) { return each.end - each.begin; });
  const Index horizon = rows.timeline.horizon;
  const Index length = longest.end - longest.begin;
  // Each held-out split has a few windows at least, and the rules below see only training rows.
  const Index held = std::max(length * 15 / 100, horizon + std::min<Index>(horizon / 4, 3));
  if (length - 2 * held < 2 * horizon + 2) {
    throw file_error(rows.source, 0,
                     fmt::format("{} are too few to train, validate and test a horizon of {}",
                                 counted(length, "row"), horizon),
                     "give a shorter --horizon, or more rows");
  }
  longest.end -= 2 * held;
  draft.form = Draft::Form::series;
  draft.held_out = held > length * 15 / 100 ? held * std::ssize(all) : 0;
  const Index season = choose_season(rows, longest, draft);
  // A third of a year of days shows where in it a window lies.
  const Index wanted =
      std::max<Index>({4 * horizon, season == days_a_year ? season / 3 : 4 * season, 16});
  draft.infer("window",
              Value::of_integer(std::max<Index>(
                  std::min<Index>({wanted, (longest.end - longest.begin - horizon) / 3, 512}), 1)));
  const std::vector<const Column*> targets = rows.with(Column::Role::target);
  draft.shape = {horizon, std::ssize(targets)};
  draft.drifts = all.size() > 1 || std::ranges::any_of(targets, [longest](const Column* target) {
                   return drifts(target->cells, longest);
                 });
  draft.targets = {
      {.task = Task::numbers, .reason = "the target is the next " + counted(horizon, "step")}};
  draft.has_plain_input = choose_series_columns(data, draft);
  if (const Column* time = rows.find(Column::Role::order)) {
    const Index least = option_number(draft, "window") + horizon;
    std::ranges::for_each(describe_series(rows, TimeStep::of(*time, rows), least), note);
  }
}

}  // namespace netkiln
