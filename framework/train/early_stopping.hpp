#pragma once

#include <optional>
#include <vector>

#include "train/meter.hpp"
#include "train/watch.hpp"

namespace netkiln {

/// Keeps the weights that did best on the validation split, and counts the checks since.
class EarlyStopping {
 public:
  /// `measured` are the model's tensors, or their average.
  EarlyStopping(const Setup& setup, const EarlyStoppingSection& section,
                std::vector<NamedTensor> measured);

  bool is_due(Index step) const { return step % every_ == 0; }
  void observe(Index step, const Measurement& validation);
  bool has_run_out() const { return checks_since_best_ >= patience_; }
  /// Puts the best weights in place of the measured ones, and returns their step.
  std::optional<Index> restore_best() const;

  const std::vector<NamedTensor>& best_tensors() const { return best_; }
  void save(Counters& counters) const;
  void restore(const Counters& counters);

 private:
  WatchedFigure figure_;
  Index every_;
  Index patience_;
  std::vector<NamedTensor> current_;
  std::vector<NamedTensor> best_;
  std::vector<Buffer> storage_;
  /// 0 until the first check with a defined figure.
  Index best_step_ = 0;
  double best_value_ = 0;
  Index checks_since_best_ = 0;
};

}  // namespace netkiln
