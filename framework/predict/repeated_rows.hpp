#pragma once

#include "train/network.hpp"

namespace netkiln {

/// How many of some rows the model was trained on. They are compared as it sees them, with their
/// targets, so that neither a file's format nor its spelling matters.
struct RepeatedRows {
  Index count = 0;
  /// Rows that were drawn anew would not repeat so many.
  bool is_beyond_chance = false;

  /// Nothing if the training rows have too many values to go through.
  static std::optional<RepeatedRows> find(const Network& network, const Split& training,
                                          const Split& rows);
};

}  // namespace netkiln
