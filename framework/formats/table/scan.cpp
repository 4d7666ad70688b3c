#include "formats/table/scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <netkiln/host.hpp>

#include "formats/messages.hpp"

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
  Index totals_line = 0;
  Index empty_line = 0;
  Index last_line = 0;
  std::exception_ptr failure = {};
};

void require_width(const TableLayout& layout, const TableRow& row) {
  const std::size_t width = layout.names.size();
  if (row.cells.size() < width ||
      !std::ranges::all_of(row.cells.subspan(width), &std::string_view::empty)) {
    throw file_error(
        layout.path, row.line,
        fmt::format("this row has {}, but the table has {}", counted(std::ssize(row.cells), "cell"),
                    counted(std::ssize(layout.names), "column")),
        row.cells.size() < width ? "complete or remove the row; the file may be cut short"
                                 : "put quotes around a cell that holds the separator");
  }
}

void scan_chunk(const TableLayout& layout, ScannedChunk& part) {
  const auto visit = [&](const TableRow& row) {
    if (row.line < layout.first_line) {
      return;
    }
    if (part.chunk.is_last && !layout.total_is_data && is_total_word(row.cells[0]) &&
        row.rest.find_first_not_of("\r\n\t ,;|\"") == std::string_view::npos) {
      part.totals_line = row.line;
      return;
    }
    require_width(layout, row);
    part.sink->add(row);
    part.last_line = row.line;
  };
  const auto visit_empty = [&](Index line) {
    if (part.empty_line == 0 && line >= layout.first_line) {
      part.empty_line = line;
    }
  };
  try {
    part.unclosed = split_rows(part.chunk, layout.separator, visit, visit_empty);
  } catch (const InputError&) {
    part.failure = std::current_exception();
  }
}

}  // namespace

// Each chunk is parsed on the guess that it starts outside quotes. Where the chunk before it shows
// the guess to be wrong, it is parsed again with the start of that row.
ScanResult scan_rows(const TableLayout& layout, bool only_start,
                     const std::function<std::unique_ptr<RowSink>()>& make_sink) {
  TextReader reader(layout.path, layout.encoding);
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
      if (std::ssize(unclosed.text) > (part.chunk.is_last ? 0 : longest_row_bytes)) {
        throw file_error(
            layout.path, unclosed.first_line, "a quote in this row is never closed",
            "close it, or write a quote inside a cell twice; the file may be cut short");
      }
      part.sink->finish(part.progress);
      result.totals_line = part.totals_line;
      result.empty_line = result.empty_line > 0 ? result.empty_line : part.empty_line;
      result.last_line = std::max(result.last_line, part.last_line);
    }
    bar.set(static_cast<Index>(size * reader.progress()));
  } while (!result.reached_end && !only_start);
  return result;
}

}  // namespace netkiln
