#include "formats/table/scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <netkiln/host.hpp>

#include "formats/spelling.hpp"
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
  const char* remedy = row.cells.size() < layout.names.size()
                           ? "complete or remove the row; the file may be cut short"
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
  const std::vector<std::string>& header = layout.header_cells;
  return row.cells.size() == header.size() && row.cells.back() == header.back() &&
         std::equal(header.begin() + 1, header.end(), row.cells.begin() + 1) &&
         (row.cells[0] == header[0] || name_key(row.cells[0]) == name_key(header[0]) ||
          row.text.starts_with(byte_order_mark));
}

void scan_chunk(const TableLayout& layout, ScannedChunk& part) {
  ScanResult& found = part.found;
  const auto visit = [&](const TableRow& row) {
    if (row.line < layout.first_line) {
      return;
    }
    if (part.chunk.is_last && !layout.total_is_data && is_total_word(row.cells[0]) &&
        row.rest.find_first_not_of("\r\n\t ,;|\"") == std::string_view::npos) {
      found.totals.add(row.line);
    } else if (repeats_header(layout, row)) {
      found.headers.add(row.line);
    } else if (has_every_cell(layout, row)) {
      part.sink->add(row);
      found.last_line = row.line;
      found.stray_quotes.add(row.line, row.has_stray_quote ? 1 : 0);
    } else if (row.text.starts_with("# ") || row.cells[0] == "#") {
      found.comments.add(row.line);
    } else {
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
    part.unclosed = split_rows(part.chunk, layout.separator, layout.cell_count, visit, visit_empty,
                               layout.keeps_empty_rows);
  } catch (const InputError&) {
    part.failure = std::current_exception();
  }
}

}  // namespace

// Each chunk is parsed on the guess that it starts outside quotes. Where the chunk before it shows
// the guess to be wrong, it is parsed again with the start of that row.
ScanResult scan_rows(const TableLayout& layout, bool only_start,
                     const std::function<std::unique_ptr<RowSink>()>& make_sink) {
  TextReader reader = layout.reader();
  const auto size = static_cast<double>(std::filesystem::file_size(layout.path));
  ProgressBar bar("reading", static_cast<Index>(size), "bytes");
  ScanResult result;
  TextChunk unclosed;
  do {
    std::vector<ScannedChunk> parts;
    while (!result.reached_end && parts.size() < (only_start ? chunks_at_start : chunks_at_once)) {
      parts.push_back({reader.next(chunk_bytes), reader.progress(), make_sink()});
      result.reached_end = parts.back().chunk.is_last;
    }
    parallel_for(std::ssize(parts), [&](Index i) { scan_chunk(layout, parts[i]); });
    for (ScannedChunk& part : parts) {
      if (!unclosed.text.empty()) {
        part = {{unclosed.text + part.chunk.text, unclosed.first_line, part.chunk.is_last},
                part.progress,
                make_sink()};
        scan_chunk(layout, part);
      }
      if (part.failure) {
        std::rethrow_exception(part.failure);
      }
      unclosed = std::move(part.unclosed);
      part.sink->finish(part.progress);
      for (const auto sort : {&ScanResult::totals, &ScanResult::empty, &ScanResult::headers,
                              &ScanResult::comments, &ScanResult::stray_quotes}) {
        (result.*sort).add((part.found.*sort).first, (part.found.*sort).count);
      }
      result.last_line = std::max(result.last_line, part.found.last_line);
    }
    bar.set(static_cast<Index>(size * reader.progress()));
  } while (!result.reached_end && !only_start);
  return result;
}

}  // namespace netkiln
