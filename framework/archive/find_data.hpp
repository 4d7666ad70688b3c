#pragma once

#include <filesystem>

#include "archive/run.hpp"
#include "data/prepared_data.hpp"
#include "support/file_set.hpp"

namespace netkiln {

struct FoundData {
  RecordedFile wanted;
  /// Absolute, or empty if nothing has the hash.
  std::filesystem::path path = {};
  /// A file of the right name with another hash, if there is one.
  std::filesystem::path changed = {};
  /// If only some of a folder's files count, those.
  FileSet files = {};

  /// The path. Throws InputError if there is none.
  std::filesystem::path require() const;
};

/// Looks for one of `provenance.data` inside the run, below `data_folder` and where it was.
FoundData find_data(const Run& run, std::size_t position, const std::filesystem::path& data_folder);

/// Makes a run's dataset read `path` for one of its `provenance.data`. A table comes before its
/// images. Returns false for a file that the dataset finds by itself.
bool point_at(const RecordedFile& recorded, const std::filesystem::path& path, Value& dataset,
              Entries<std::string>& image_roots);

/// Throws InputError unless the data was read from files with the recorded hashes.
void require_recorded_data(const Provenance& provenance, const Experiment& experiment,
                           const PreparedData& data);

}  // namespace netkiln
