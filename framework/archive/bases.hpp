#pragma once

#include "archive/run.hpp"
#include "weights/model_files.hpp"

namespace netkiln {

/// The pretrained models and stored runs of a checked experiment, each once.
std::vector<RecordedBase> record_bases(Value tree);

/// Where `pack --with-data` puts one, relative to a run or to its sweep.
std::filesystem::path packed_base_path(const RecordedBase& base);

/// Lets the copies that were packed with a run serve for its bases.
void offer_packed_bases(const Run& run);
/// Throws InputError unless the model can be had, with the files that the run recorded.
ModelFiles find_base(const Run& run, const RecordedBase& base);
/// The same for all that its `model` or its `batch` names.
void find_bases(const Run& run, std::string_view section);

}  // namespace netkiln
