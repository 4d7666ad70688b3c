#include "predict/given_table.hpp"

#include <algorithm>
#include <netkiln/host.hpp>

#include "data/loading.hpp"
#include "data/series/forecast_encoding.hpp"
#include "data/sources/row_source.hpp"
#include "formats/text/given_text.hpp"
#include "formats/typed/typed_rows.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

RawRows read_given_text(const Encoding& encoding, const TypedTable& table, bool with_targets) {
  if (table.columns.size() != 1 || !table.columns[0].is_text() || table.columns[0].width() != 1) {
    throw file_error(table.source, 0, "this model answers each token of a text",
                     "give one column with the text's lines");
  }
  if (with_targets && !encoding.is_language()) {
    throw file_error(table.source, 0, "a sentence alone has no tags", "give a file with --input");
  }
  std::vector<std::string_view> lines(table.rows);
  for (Index row = 0; row < table.rows; ++row) {
    table.columns[0].text(row);
    lines[row] = table.columns[0].bytes(row);
  }
  const Column& like = encoding.inputs[0].columns[0]->column();
  return encoding.is_language() ? text_of_lines(lines, like, table.source)
                                : sentences_of_lines(lines, like, table.source);
}

/// Those of the dataset, if it is a table. The names of new pictures start from the current folder.
SeriesOptions options_for_given(const Predictor& predictor) {
  SeriesOptions options;
  const std::unique_ptr<Dataset> dataset = predictor.dataset ? predictor.dataset.make() : nullptr;
  if (const auto* series = dynamic_cast<const SeriesOptions*>(dataset.get())) {
    options = *series;
  } else if (const auto* own = dynamic_cast<const TableOptions*>(dataset.get())) {
    static_cast<TableOptions&>(options) = *own;
  }
  options.image_folder = {};
  if (const auto& forecast = predictor.network.encoding.forecast) {
    options.window = forecast->window;
    options.horizon = forecast->horizon;
    options.steps = forecast->layout.pads ? options.steps : "rows";
  }
  return options;
}

}  // namespace

void read_given(const Predictor& predictor, const TypedTable& table, bool with_targets,
                const std::function<void(RawRows)>& take) {
  const Encoding encoding = predictor.read_encoding();
  if (answers_each_token(predictor.network)) {
    take(read_given_text(encoding, table, with_targets));
    return;
  }
  NewRows wanted = source_of(predictor.network.encoding).wanted(encoding, with_targets);
  wanted.with_targets = with_targets && wanted.like.find(Column::Role::target) != nullptr;
  wanted.take = take;
  const DataRequest request{.targets = target_kinds(encoding.targets), .new_rows = &wanted};
  const SeriesOptions options = options_for_given(predictor);
  RawData data = encoding.forecast ? read_given_series(table, options, request)
                                   : read_given_table(table, options, request);
  std::ranges::for_each(data.notes, note);
  if (data.train.count > 0) {
    take(std::move(data.train));
  }
}

}  // namespace netkiln
