#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

struct ProcessResult {
  /// The exit status, 128 plus the signal that ended it, or `not_found_status`.
  int status = 0;
  std::string out;
  std::string err;
};

/// As in a shell: the program could not be started, and `err` says why.
inline constexpr int not_found_status = 127;

/// Runs a program from the PATH without a shell, feeds it `input` and waits for it. Safe from many
/// threads at once. `started` receives its process id, to pass signals on. It does not get
/// the variables whose NAME=VALUE begins with one of `withheld`.
ProcessResult run_process(const std::vector<std::string>& arguments, std::string_view input = {},
                          const std::function<void(int)>& started = {},
                          const std::vector<std::string>& withheld = {});

}  // namespace netkiln
