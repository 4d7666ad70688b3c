#include "data/tokens/subwords.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "formats/step_rows.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// A part of a sentence that fits the context.
struct WordRun {
  Index row;
  /// Its first word's number in that row, and where that word starts among the column's bytes.
  Index first_word;
  Index first_byte;
  std::vector<Index> steps = {};
};

std::vector<WordRun> word_runs(const RawRows& rows, const Vocabulary& vocabulary, Index context) {
  const Column& column = rows.columns[0];
  const Index first_step = std::ssize(vocabulary.traits().before);
  const Index end_step = context - std::ssize(vocabulary.traits().after);
  if (end_step <= first_step) {
    throw InputError(
        fmt::format("a context of {} has no room for a word", counted(context, "token")),
        "raise dataset.context");
  }
  std::vector<WordRun> runs;
  for (Index row = 0; row < rows.count; ++row) {
    std::string_view words = column.prose(row);
    for (Index word = 0, step = 0; !words.empty(); ++word) {
      const Index byte = column.start(row + 1) - std::ssize(words);
      const Index tokens = std::ssize(vocabulary.encode(take_line(words)));
      if (word == 0 || step + tokens > end_step) {
        runs.push_back({row, word, byte});
        step = first_step;
      }
      runs.back().steps.push_back(step);
      step += tokens;
    }
  }
  return runs;
}

Column spread_column(Column column, const std::vector<WordRun>& runs, Index context) {
  if (!column.has_steps()) {
    LongArray<double> values;
    for (const WordRun& run : runs) {
      values.push_back(column.cells.at(run.row));
    }
    column.cells = Cells::of(std::move(values));
    return column;
  }
  StepRows<float> tags;
  for (const WordRun& run : runs) {
    std::vector<float> own(run.steps.back() + 1, NAN);
    for (Index word = 0; word < std::ssize(run.steps); ++word) {
      own[run.steps[word]] = static_cast<float>(column.at(run.row, run.first_word + word));
    }
    tags.add_row(own);
  }
  column.shape = {context};
  std::move(tags).move_into(column);
  return column;
}

}  // namespace

std::vector<Index> word_steps(const Vocabulary& vocabulary, std::string_view words) {
  std::vector<Index> steps;
  for (Index step = std::ssize(vocabulary.traits().before); !words.empty();) {
    steps.push_back(step);
    const std::string_view word = take_line(words);
    step += has_subwords(vocabulary) ? std::ssize(vocabulary.encode(word)) : 1;
  }
  return steps;
}

RawRows spread_over_subwords(RawRows rows, const Vocabulary& vocabulary, Index context,
                             std::vector<std::string>& notes) {
  if (rows.count == 0) {
    return rows;
  }
  const std::vector<WordRun> runs = word_runs(rows, vocabulary, context);
  for (Column& column : std::span(rows.columns).subspan(1)) {
    column = spread_column(std::move(column), runs, context);
  }
  Column& words = rows.columns[0];
  LongArray<double> starts;
  for (const WordRun& run : runs) {
    starts.push_back(static_cast<double>(run.first_byte));
  }
  starts.push_back(static_cast<double>(words.start(rows.count)));
  words.starts = Cells::of(std::move(starts));
  words.shape = {context};
  if (const Index more = std::ssize(runs) - std::exchange(rows.count, std::ssize(runs)); more > 0) {
    notes.push_back(fmt::format("sentences of {} had more than {}, and went on in {}", rows.source,
                                counted(context, "token"), counted(more, "more row")));
  }
  return rows;
}

}  // namespace netkiln
