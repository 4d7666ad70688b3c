#include "archive/partial_start.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "archive/layout.hpp"
#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

/// Named as an unfinished write, so that `resume` removes one that outlived its start.
constexpr const char* start_mark = ".netkiln-unfinished-start";

constexpr std::array written_by_start{run_file::metrics, run_file::config, run_file::encoding,
                                      run_file::schema,  run_file::split,  run_file::plugins,
                                      run_file::weights, run_file::data};

bool is_written_by_start(const fs::path& path) {
  return is_unfinished_write(path) ||
         std::count(written_by_start.begin(), written_by_start.end(), path.filename().string()) > 0;
}

void remove_started_files(const fs::path& folder) {
  for (const auto& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    if (is_written_by_start(path) && path.filename() != start_mark) {
      fs::remove_all(path);
    }
  }
}

}  // namespace

void begin_start(const fs::path& folder) {
  const OutputFile mark(folder / start_mark, O_CREAT | O_NOFOLLOW);
  remove_started_files(folder);
}

void finish_start(const fs::path& folder) { fs::remove(folder / start_mark); }

void undo_start(const fs::path& folder) {
  try {
    fs::remove(folder / run_file::info);
    remove_started_files(folder);
    fs::remove(folder / start_mark);
    fs::remove(folder / run_file::lock);
  } catch (const fs::filesystem_error&) {
    // The caller has the first failure to report, and the next start removes what is left.
    return;
  }
}

bool is_empty_or_partial_start(const fs::path& folder) {
  std::error_code unreadable;
  const bool marked = fs::exists(folder / start_mark, unreadable);
  const fs::directory_iterator entries(folder, unreadable);
  return !unreadable && std::all_of(begin(entries), end(entries), [marked](const fs::path& path) {
    return path.filename() == run_file::lock || (marked && is_written_by_start(path));
  });
}

}  // namespace netkiln
