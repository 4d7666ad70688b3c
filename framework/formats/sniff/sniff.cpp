#include "formats/sniff/sniff.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "formats/sniff/kinds.hpp"
#include "formats/sniff/layout.hpp"
#include "formats/sniff/skipped_rows.hpp"
#include "formats/table/plan.hpp"

namespace netkiln {
namespace {

/// The columns that the experiment calls by a name.
std::vector<std::string> stated_names(const TableOptions& options, const DataRequest& request) {
  std::vector<std::string> known = options.time.value_or(std::vector<std::string>());
  known.insert(known.end(), {options.id, options.weight, request.group});
  for (const auto* names :
       {&options.target, &options.features, &options.ignore, &options.categorical, &options.numeric,
        &options.series_ids, &options.text, &options.embed, &options.images, &request.order}) {
    known.insert(known.end(), names->begin(), names->end());
  }
  for (const auto& entry : options.columns) {
    known.push_back(entry.first);
  }
  std::erase_if(known, [](auto& name) {
    return name == "last" || name.find_first_not_of("0123456789") == std::string::npos;
  });
  return known;
}

/// New rows for a model of one text may be plain lines.
TableLayout layout_like(const std::string& path, const NewRows& wanted, const TableOptions& options,
                        const TableFormat& usual) {
  const std::vector<const Column*> inputs = wanted.like.with(Column::Role::input);
  if (inputs.size() == 1 && inputs[0]->kind == Column::Kind::prose && !wanted.with_targets &&
      options.separator.empty() && !options.header && !is_workbook(path) &&
      !holds_json_records(path)) {
    const bool takes_usual =
        options.encoding.empty() && !usual.encoding.empty() && !is_utf8_file(path);
    if (auto texts = layout_of_texts(path, takes_usual ? usual.encoding : options.encoding,
                                     inputs[0]->name)) {
      texts->skipped = stated_lines(options.skip_rows, false);
      return *texts;
    }
  }
  return sniff_layout(path, options, usual, wanted.like.file_columns, options.time.has_value());
}

/// Returns false if the run read this column in another way than is asked now.
bool take_recorded(const ColumnSchema& recorded, ColumnSchema& column) {
  if (recorded.purpose != column.purpose || (column.kind && column.kind != recorded.kind) ||
      (!column.kind && recorded.kind == Column::Kind::prose)) {
    return false;
  }
  const ColumnSchema planned = std::exchange(column, recorded);
  column.name = planned.name;
  column.known = planned.known;
  column.like = planned.like;
  column.is_verbatim = planned.is_verbatim;
  return true;
}

}  // namespace

TableSniffer::TableSniffer(const std::string& path, const TableOptions& options,
                           const DataRequest& request, const NewRows* like, TableFormat usual)
    : options_(options), usual_(std::move(usual)) {
  for (const auto& [file, json] : request.schemas) {
    if (auto stored = file == path && !knows_skipped_rows_ ? stored_schema(json, path, options)
                                                           : std::nullopt) {
      layout_ = std::move(stored->layout);
      recorded_ = std::move(stored->columns);
      knows_skipped_rows_ = true;
    }
  }
  if (!knows_skipped_rows_) {
    layout_ = like != nullptr ? layout_like(path, *like, options, usual_)
                              : sniff_layout(path, options, {}, stated_names(options, request),
                                             options.time.has_value());
  }
  roles_ = like != nullptr ? plan_table_like(layout_, *like, options.time.has_value())
                           : plan_table(layout_, options, request);
  apply_column_options(options, roles_);
}

const TableLayout& TableSniffer::layout(bool only_start) {
  if (!knows_skipped_rows_) {
    knows_skipped_rows_ = sniff_skipped_rows(layout_, options_, only_start);
  }
  return layout_;
}

TableSchema TableSniffer::sniff(bool only_start) {
  std::map<std::pair<Index, Column::Role>, const ColumnSchema*> recorded;
  for (const ColumnSchema& column : recorded_) {
    recorded[{column.position, column.role}] = &column;
  }
  TableSchema schema{layout(only_start), roles_};
  std::vector<ColumnSchema*> places;
  TablePlan open;
  for (ColumnSchema& column : schema.columns) {
    const auto same = recorded.find({column.position, column.role});
    if (same == recorded.end() || !take_recorded(*same->second, column)) {
      places.push_back(&column);
      open.push_back(column);
    }
  }
  if (!open.empty()) {
    // Beside recorded columns there is no second try, so all rows decide at once.
    sniff_kinds(layout_, only_start && recorded_.empty(), options_, usual_, open);
    sniff_missing_marks(layout_, only_start && recorded_.empty(), open);
  }
  for (std::size_t i = 0; i < open.size(); ++i) {
    *places[i] = std::move(open[i]);
  }
  return schema;
}

bool TableSniffer::holds_for(const TableSchema& schema, const TableRows& read) const {
  for (std::size_t i = 0; i < schema.columns.size() && recorded_.empty(); ++i) {
    const ColumnSchema& column = schema.columns[i];
    if (may_keep_na(column) && column.keeps_na != are_codes_like_na(read.rows.columns[i].texts)) {
      return false;
    }
  }
  return knows_skipped_rows_ || !may_have_skipped_rows(read);
}

}  // namespace netkiln
