#pragma once

#include "archive/run.hpp"

namespace netkiln {

/// Gives the experiment of a run of an earlier format the options that make it mean what it meant.
/// It changes no option that is set, so it may be applied again.
void migrate_experiment(const Run& run, Value& tree);
/// The same for an experiment that has no run to show how its data was read.
void migrate_experiment(Index format, Value& tree);

}  // namespace netkiln
