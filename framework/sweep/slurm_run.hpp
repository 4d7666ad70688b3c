#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sweep/slurm.hpp"

namespace netkiln {

/// One run as a Slurm job, with a process on each of its nodes. All of these throw InputError.
class SlurmRun {
 public:
  /// Checks the options, and that Slurm is at hand.
  SlurmRun(const SlurmOptions& options, int nodes);

  /// The job resumes the run in `folder`, as often as Slurm starts it. `words` are more arguments
  /// for that. Returns what to tell the user.
  std::string submit(const std::filesystem::path& folder,
                     const std::vector<std::string>& words) const;

 private:
  std::vector<std::string> arguments_;
};

}  // namespace netkiln
