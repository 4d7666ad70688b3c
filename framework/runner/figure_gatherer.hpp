#pragma once

#include "data/prepared_data.hpp"
#include "runner/head_gatherer.hpp"

namespace netkiln {

/// A gatherer for each head that has a target, on the data's last split.
class FigureGatherers {
 public:
  FigureGatherers(const Network& network, const PreparedData& data);

  void add(const Answers& answers);
  /// Fills in all but the layers.
  void finish(Figures& figures);

 private:
  const Network& network_;
  const PreparedData& data_;
  std::vector<std::unique_ptr<HeadGatherer>> heads_;
};

}  // namespace netkiln
