#pragma once

#include <netkiln/registry.hpp>
#include <span>
#include <string>

namespace netkiln {

/// One line of metrics.jsonl.
struct Record {
  Index step = 0;
  Index epoch = 0;
  std::string split;
  /// `loss`, each metric, and on a train line `learning_rate`.
  Entries<double> values;
};

struct LogStart {
  /// The run's folder.
  std::string folder;
  /// Every name that a record's values can have, in order.
  std::vector<std::string> names;
  /// What a resumed run had logged up to its checkpoint. Anything later must be dropped.
  std::span<const Record> history;
};

struct Logger : Component {
  static constexpr Kind kind = Kind::logger;

  virtual void open(const LogStart& start) = 0;
  virtual void write(const Record& record) = 0;
  /// The run ends or pauses; its files are hashed next.
  virtual void close() {}
};

}  // namespace netkiln
