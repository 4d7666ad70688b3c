#pragma once

#include "cli/command.hpp"
#include "distributed/mpi_team.hpp"

namespace netkiln {

/// For the commands that train one model on all of a launcher's tasks.
inline void declare_joining(Arguments& arguments, Joining& joining) {
  arguments.flag("--alone", joining.alone, "Train in this process, even under mpirun or srun.");
  arguments.count("--join-timeout", joining.seconds, 1'000'000,
                  "Seconds to wait for the launcher's other tasks to start (20).");
}

}  // namespace netkiln
