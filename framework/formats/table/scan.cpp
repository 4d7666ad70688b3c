#include "formats/table/scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <netkiln/host.hpp>

#include "formats/spelling.hpp"
#include "formats/table/json_records.hpp"
#include "support/interrupts.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr Index chunk_bytes = 1 << 17;
constexpr std::size_t chunks_at_once = 32;
constexpr std::size_t chunks_at_start = 8;

struct ScannedChunk {
  TextChunk chunk;
  double progress = 0;
  std::unique_ptr<RowSink> sink = {};
  TextChunk unclosed = {};
  ScanResult found = {};
  std::exception_ptr failure = {};
};

bool has_every_cell(const TableLayout& layout, const TableRow& row) {
  const std::size_t width = layout.names.size();
  return row.cells.size() >= width &&
         std::ranges::all_of(row.cells.subspan(width), &std::string_view::empty);
}

InputError wrong_width(const TableLayout& layout, const TableRow& row) {
  const char* remedy =
      row.cells.size() < layout.names.size()
          ? "complete or remove the row, or list its line in dataset.skip_rows; the "
            "file may be cut short"
          : "put quotes around a cell that holds the separator";
  return file_error(
      layout.path, row.line,
      fmt::format("this row has {}, but the table has {}", counted(std::ssize(row.cells), "cell"),
                  counted(std::ssize(layout.names), "column")),
      row.has_stray_quote ? "a quote in it is never closed: close it, or write a quote inside a "
                            "cell twice; the file may be cut short"
                          : remedy);
}

/// Each file that was joined to the first may have brought its byte-order mark.
bool repeats_header(const TableLayout& layout, const TableRow& row) {
  return std::ranges::any_of(layout.header_rows, [&row](const std::vector<std::string>& header) {
    return row.cells.size() == header.size() && row.cells.back() == header.back() &&
           std::equal(header.begin() + 1, header.end(), row.cells.begin() + 1) &&
           (row.cells[0] == header[0] || name_key(row.cells[0]) == name_key(header[0]) ||
            row.text.starts_with(byte_order_mark));
  });
}

void scan_chunk(const TableLayout& layout, const Dictionary& keys, ScannedChunk& part) {
  ScanResult& found = part.found;
  std::string_view last_row;
  const auto visit = [&](const TableRow& row) {
    if (const SkippedRows* range = range_with(layout.skipped, row.line)) {
      const auto label = std::ranges::find_if_not(row.cells, &std::string_view::empty);
      found.skipped.at(static_cast<std::size_t>(range->reason))
          .add(row.line, 1, label != row.cells.end() ? *label : "");
    } else if (row.line < layout.first_line) {
      return;
    } else if (repeats_header(layout, row)) {
      found.headers.add(row.line);
    } else if (has_every_cell(layout, row)) {
      part.sink->add(row);
      found.last_line = row.line;
      last_row = row.text.substr(0, row.text.size() - row.rest.size());
      found.stray_quotes.add(row.line, row.has_stray_quote ? 1 : 0);
    } else if (row.text.starts_with("# ") || row.cells[0] == "#") {
      found.comments.add(row.line);
    } else if (layout.has_short_rows && row.cells.size() < layout.names.size()) {
      std::vector<std::string_view> cells(row.cells.begin(), row.cells.end());
      cells.resize(layout.names.size());
      part.sink->add({row.line, cells, row.text, row.rest, row.has_stray_quote});
      found.last_line = row.line;
    } else if (!part.sink->add_uneven(row)) {
      throw wrong_width(layout, row);
    }
  };
  const auto visit_empty = [&](Index line) {
    if (const std::string_view cell; layout.keeps_empty_rows && line >= layout.first_line) {
      part.sink->add({line, {&cell, 1}, {}, {}, false});
      found.last_line = line;
    } else {
      found.empty.add(line, line >= layout.first_line ? 1 : 0);
    }
  };
  try {
    if (keys.size() > 0) {
      split_json_rows(part.chunk, layout.path, keys, visit);
      return;
    }
    part.unclosed =
        split_rows(part.chunk, layout.separator, layout.cell_count, visit, visit_empty, true);
    split_rows(
        {std::string(last_row), 1, true}, layout.separator, layout.cell_count,
        [&](const TableRow& row) { found.last_cells.assign(row.cells.begin(), row.cells.end()); });
  } catch (const InputError&) {
    part.failure = std::current_exception();
  }
}

void add_found(ScanResult found, ScanResult& result) {
  for (const auto sort : {&ScanResult::empty, &ScanResult::headers, &ScanResult::comments,
                          &ScanResult::stray_quotes}) {
    (result.*sort).add((found.*sort).first, (found.*sort).count);
  }
  for (std::size_t reason = 0; reason < found.skipped.size(); ++reason) {
    const Lines& lines = found.skipped[reason];
    result.skipped[reason].add(lines.first, lines.count, lines.label);
  }
  if (found.last_line > 0) {
    result.last_line = found.last_line;
    result.last_cells = std::move(found.last_cells);
  }
}

}  // namespace

// Each chunk is parsed on the guess that it starts outside quotes. Where the chunk before it shows
// the guess to be wrong, it is parsed again with the start of that row.
ScanResult scan_rows(const TableLayout& layout, bool only_start,
                     const std::function<std::unique_ptr<RowSink>()>& make_sink) {
  TextReader reader = layout.reader();
  JsonRecords records(reader, layout.path);
  Dictionary keys;
  for (const std::string& key : layout.keys) {
    keys.add(key);
  }
  const auto size = static_cast<double>(std::filesystem::file_size(layout.path));
  ProgressBar bar("reading", static_cast<Index>(size), "bytes");
  ScanResult result;
  TextChunk unclosed;
  do {
    stop_if_caller_asks();
    std::vector<ScannedChunk> parts;
    while (!result.reached_end && parts.size() < (only_start ? chunks_at_start : chunks_at_once)) {
      parts.push_back({keys.size() > 0 ? records.next(chunk_bytes) : reader.next(chunk_bytes),
                       reader.progress(), make_sink()});
      result.reached_end = parts.back().chunk.is_last;
    }
    parallel_for(std::ssize(parts), [&](Index i) { scan_chunk(layout, keys, parts[i]); });
    for (ScannedChunk& part : parts) {
      if (!unclosed.text.empty()) {
        part = {{unclosed.text + part.chunk.text, unclosed.first_line, part.chunk.is_last},
                part.progress,
                make_sink()};
        scan_chunk(layout, keys, part);
      }
      if (part.failure) {
        std::rethrow_exception(part.failure);
      }
      unclosed = std::move(part.unclosed);
      part.sink->finish(part.progress);
      add_found(std::move(part.found), result);
    }
    bar.set(static_cast<Index>(size * reader.progress()));
  } while (!result.reached_end && !only_start);
  return result;
}

}  // namespace netkiln
