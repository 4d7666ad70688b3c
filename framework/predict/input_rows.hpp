#pragma once

#include <netkiln/dataset.hpp>
#include <string>
#include <vector>

#include "train/setup.hpp"

namespace netkiln {

struct InputFile {
  std::string path;
  /// The targets of an NPY or IDX file, which holds only one array.
  std::string targets;
  /// `dataset.OPTION=VALUE`, about how a table is spelled.
  std::vector<std::string> settings;
};

/// A table, arrays or pictures, in the columns or the shape of the network's training data.
Examples read_input(const InputFile& file, const Network& network, bool with_targets);

/// The rows that `NAME=VALUE` words give, for the model's inputs or a table's columns.
Examples read_feed(const std::vector<std::string>& feed, const Network& network);

/// Encodes the rows, and warns of new categories and of values in other units.
std::shared_ptr<const Split> encode_input(Examples examples, const Network& network);

}  // namespace netkiln
