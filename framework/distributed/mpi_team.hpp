#pragma once

#include <memory>
#include <optional>
#include <string>

#include "support/team.hpp"

namespace netkiln {

struct Joining {
  bool alone = false;
  /// How long the launcher's other tasks may take to start.
  std::optional<int> seconds = {};
};

/// Null unless `mpirun` or `srun --mpi=pmix` has started several processes. Each must then call it,
/// once, and destroying the team waits for all of them. Throws InputError, or ends the program if
/// the others do not come.
std::unique_ptr<Team> join_mpi_team(const Joining& joining);

/// For a command that does not train one model: warns, once, if `mpirun` has started several.
void warn_of_copies_under_mpi();

/// Shows the message, and ends every process of the team at once.
[[noreturn]] void abort_mpi_team(const std::string& message);

/// "process 2 on node17".
std::string describe_process(int rank);

}  // namespace netkiln
