#pragma once

#include <functional>

#include "distributed/mpi_team.hpp"
#include "train/stepper.hpp"

namespace netkiln {

/// Runs a command that trains, and returns its exit status. Alone, that is `lead(nullptr)`. Under
/// MPI the first process leads, and each other one follows it with the setup that `prepare` gives.
int lead_or_follow(const Joining& joining, const std::function<int(Team*)>& lead,
                   const std::function<Setup()>& prepare);

/// For the team, or with none for this process. Throws InputError unless every process has
/// prepared the same, and would compute the same bits.
std::unique_ptr<Stepper> make_stepper(const Setup& setup, Team* team);

/// Throws InputError if some of the processes would have no rows.
void require_shard_for_each(int processes, const Setup& setup);

}  // namespace netkiln
