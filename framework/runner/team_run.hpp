#pragma once

#include <functional>

#include "train/setup.hpp"

namespace netkiln {

/// Runs a command that trains, and returns its exit status. Alone, that is `lead(nullptr)`. Under
/// MPI the first process leads, and each other one follows it with the setup that `prepare` gives.
int lead_or_follow(const std::function<int(Team*)>& lead, const std::function<Setup()>& prepare);

/// Has the team train this setup, if there is one. Throws InputError unless every process has
/// prepared the same, and would compute the same bits.
void enlist(Team* team, Setup& setup);

/// Throws InputError if some of the processes would have no rows.
void require_shard_for_each(int processes, const Setup& setup);

}  // namespace netkiln
