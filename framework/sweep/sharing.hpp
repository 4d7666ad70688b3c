#pragma once

#include "archive/pack.hpp"
#include "archive/verify.hpp"
#include "runner/reproduce.hpp"

// What `pack`, `verify` and `reproduce` do with a whole sweep. All of these throw InputError.

namespace netkiln {

/// sweep.json, and the runs that it lists with their trials' files and the refit. The runs share
/// one copy of their data.
void pack_sweep(const StoredFolder& sweep, const std::filesystem::path& out,
                const PackOptions& options);

/// Checks each run, each data file once, and that sweep.json says what the runs say.
Verification verify_sweep(const StoredFolder& sweep, const std::filesystem::path& data_folder);

/// Trains every run again, and a dropped one as far as it got. The figures that halving went by
/// must hold too. The verdict is the worst of all. Empty if a signal interrupts it.
std::optional<Reproduction> reproduce_sweep(const StoredFolder& sweep,
                                            const ReproduceOptions& reproducing,
                                            const std::vector<std::string>& command);

}  // namespace netkiln
