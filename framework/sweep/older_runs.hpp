#pragma once

#include <map>
#include <optional>
#include <string>

#include "archive/run.hpp"
#include "data/prepared_data.hpp"
#include "sweep/sweep_folder.hpp"

namespace netkiln {

/// The runs of an earlier format in a sweep's folder. Those that join them must split and encode
/// their data as they did, whatever the defaults are today.
class OlderRuns {
 public:
  OlderRuns() = default;
  explicit OlderRuns(const SweepFolder& folder);

  bool empty() const { return readers_.empty(); }

  /// Migrates `written`, an unchecked experiment, like the run that reads its data most nearly as
  /// it does. `checked` is the same experiment, with hashes for its paths. Returns that run if it
  /// reads them in just the same way.
  const Run* migrate(Value& written, const Value& checked) const;

 private:
  struct Reader {
    Run run;
    /// Its experiment as it was stored, with hashes for its paths.
    Value tree;
  };

  /// One for each way of reading.
  std::map<std::string, Reader> readers_;
};

/// Why `data`, which was read with the run's migrated options, is not what the run had.
std::optional<std::string> change_of_reading(const Run& run, const Experiment& experiment,
                                             const PreparedData& data);

}  // namespace netkiln
