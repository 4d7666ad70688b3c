#pragma once

#include <string>

#include "sweep/study.hpp"

namespace netkiln {

/// Throws InputError, which names the file.
SweepRecord read_sweep(const SweepFolder& folder);

/// Writes sweep.json with groups from the runs as they are now, and returns those. Without a
/// `record`, it keeps the trials that the file has.
Study write_sweep(const SweepFolder& folder, const SweepRecord* record = nullptr);

/// False if sweep.json shows a finished sweep whose results are not the study's.
bool record_holds(const SweepFolder& folder, const Study& study);

/// What sweep.json has, without the trials.
std::string study_json(const Study& study);

/// A tree, checked or not, with the numbers and truths that its scalars spell.
std::string tree_json(const Value& tree);
/// A value as it reads back from JSON, so that `1e-1` and `0.10` become the same number.
Value typed_value(const Value& value);

}  // namespace netkiln
