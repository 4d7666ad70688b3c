#pragma once

#include "train/evaluation.hpp"

namespace netkiln {

/// Each series' MASE beside that of the baselines, for the first head.
class SeriesErrors {
 public:
  /// Both must outlive it. Throws InputError unless the network forecasts.
  SeriesErrors(const Network& network, const Split& split);

  void add(const Answers& answers);

  /// Those whose MASE lies furthest above that of their best baseline: each one's name, and then
  /// the model's MASE and each baseline's.
  Entries<Entries<double>> worst(Index count) const;
  std::string text(Index count) const;

 private:
  struct Series {
    std::string name;
    double count = 0;
    std::vector<double> errors;

    double lag() const;
  };

  const Split& split_;
  std::vector<Split::Guess> guesses_ = split_.guesses();
  const Head& head_;
  Meter meter_;
  std::vector<Series> series_;
};

}  // namespace netkiln
