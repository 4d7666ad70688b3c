#include "formats/table/records.hpp"

#include <csv.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <vector>

#include "formats/spelling.hpp"

namespace netkiln {
namespace {

/// Collects what libcsv finds, so that no exception has to pass through it.
class CellCollector {
 public:
  CellCollector(char separator, std::size_t text_size) : in_runs_(separator == ' ') {
    csv_init(&parser_, CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser_, separator);
    csv_set_blk_size(&parser_, 1U << 16U);
    bytes_.reserve(text_size);
  }
  CellCollector(const CellCollector&) = delete;
  CellCollector& operator=(const CellCollector&) = delete;
  ~CellCollector() { csv_free(&parser_); }

  /// Returns whether the line ends its row.
  bool feed(std::string_view line) {
    if (std::exchange(ended_, false)) {
      cells_.clear();
      bytes_.clear();
    }
    if (in_runs_) {
      spaced_ = line;
      std::ranges::replace(spaced_, '\t', ' ');
      line = spaced_;
    }
    if (csv_parse(&parser_, line.data(), line.size(), take_cell, end_row, this) != line.size()) {
      throw std::bad_alloc();
    }
    return ended_;
  }

  const std::vector<std::string_view>& cells() const { return cells_; }

 private:
  static void take_cell(void* text, std::size_t size, void* context) {
    CellCollector& self = *static_cast<CellCollector*>(context);
    if (text != nullptr) {
      // The cells are never longer than the text, so the reserved bytes do not move.
      std::string_view cell(static_cast<const char*>(text), size);
      const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
      cell = size > 0 && is_visible(cell.front()) && is_visible(cell.back()) ? cell : trimmed(cell);
      self.cells_.emplace_back(self.bytes_.data() + self.bytes_.size(), cell.size());
      self.bytes_ += cell;
    } else if (!self.in_runs_) {
      self.cells_.emplace_back();
    }
  }

  static void end_row(int /*line_end*/, void* context) {
    static_cast<CellCollector*>(context)->ended_ = true;
  }

  csv_parser parser_{};
  bool in_runs_;
  bool ended_ = false;
  std::string bytes_;
  std::string spaced_;
  std::vector<std::string_view> cells_;
};

}  // namespace

TextChunk split_rows(const TextChunk& chunk, char separator,
                     const std::function<void(const TableRow&)>& visit,
                     const std::function<void(Index)>& visit_empty) {
  const std::string_view text = chunk.text;
  CellCollector collector(separator, text.size());
  std::size_t row_start = 0;
  Index row_line = chunk.first_line;
  Index line = chunk.first_line;
  for (std::size_t at = 0; at < text.size(); ++line) {
    const std::size_t start = std::exchange(at, line_end(chunk.text, at));
    if (collector.feed(text.substr(start, at - start))) {
      if (!std::ranges::all_of(collector.cells(), &std::string_view::empty)) {
        visit({row_line, collector.cells(), text.substr(at)});
      } else if (visit_empty && !collector.cells().empty()) {
        visit_empty(row_line);
      }
      row_start = at;
      row_line = line + 1;
    }
  }
  return {chunk.text.substr(row_start), row_line};
}

}  // namespace netkiln
