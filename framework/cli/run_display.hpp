#pragma once

#include <map>
#include <netkiln/host.hpp>
#include <optional>
#include <string>

#include "cli/command.hpp"
#include "runner/commands.hpp"

namespace netkiln {

/// Shows a training on standard error: a bar on a terminal, and plain lines anywhere else.
class RunDisplay : public RunAnnouncer {
 public:
  /// `--threads` and `--quiet`, which every command that trains takes.
  void declare(Arguments& arguments);
  /// Call it before loading. It starts the clock and applies `--quiet`.
  void begin();
  /// Options that record this command, report here and save on a signal.
  RunOptions options(Team* team = nullptr);
  /// Takes the bar away.
  void end() { bar_.reset(); }
  /// Ends, prints how the run ended, and returns the exit status.
  int conclude(const RunResult& result);

  void started(const Setup& setup, const std::filesystem::path& folder, Index step) override;
  void stepped(Index step) override;
  void logged(const Record& record) override;

 private:
  bool quiet_ = false;
  std::optional<ProgressBar> bar_;
  /// For each split, when it was last shown and how often.
  std::map<std::string, std::pair<double, Index>> shown_;
};

}  // namespace netkiln
