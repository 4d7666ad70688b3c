#include <algorithm>

#include "formats/dictionary.hpp"
#include "formats/sniff/kinds.hpp"
#include "formats/table/cells.hpp"
#include "formats/table/scan.hpp"

namespace netkiln {
namespace {

/// Of so many different texts, half cannot be two capitals.
constexpr Index too_many_for_codes = 1500;

class CodeSink : public RowSink {
 public:
  CodeSink(const std::vector<ColumnSchema*>& columns, std::vector<Dictionary>& all)
      : columns_(columns), all_(all), own_(all.size()) {}

  void add(const TableRow& row) override {
    for (std::size_t i = 0; i < own_.size(); ++i) {
      if (all_[i].size() < too_many_for_codes) {
        own_[i].add(row.cells[columns_[i]->position]);
      }
    }
  }

  void finish(double /*progress*/) override {
    for (std::size_t i = 0; i < own_.size(); ++i) {
      for (const std::string& text : own_[i].texts()) {
        if (all_[i].size() < too_many_for_codes) {
          all_[i].add(text);
        }
      }
    }
  }

 private:
  const std::vector<ColumnSchema*>& columns_;
  std::vector<Dictionary>& all_;
  std::vector<Dictionary> own_;
};

}  // namespace

bool are_codes_like_na(const std::vector<std::string>& texts) {
  const auto codes = std::ranges::count_if(texts, [](const std::string& text) {
    return text.size() == 2 && text != "NA" &&
           std::ranges::all_of(text, [](char c) { return c >= 'A' && c <= 'Z'; });
  });
  const auto values = std::ssize(texts) - std::ranges::count_if(texts, is_missing_text);
  return values >= 2 && 2 * codes >= values;
}

bool may_keep_na(const ColumnSchema& column) {
  return column.kind == Column::Kind::text && column.known == nullptr &&
         column.role != Column::Role::id && column.role != Column::Role::group;
}

void sniff_missing_marks(const TableLayout& layout, bool only_start, TablePlan& plan) {
  std::vector<ColumnSchema*> columns;
  for (ColumnSchema& column : plan) {
    if (may_keep_na(column)) {
      columns.push_back(&column);
    }
  }
  if (columns.empty()) {
    return;
  }
  std::vector<Dictionary> texts(columns.size());
  scan_rows(layout, only_start, [&] { return std::make_unique<CodeSink>(columns, texts); });
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i]->keeps_na = are_codes_like_na(texts[i].texts());
  }
}

}  // namespace netkiln
