#pragma once

#include <optional>
#include <vector>

#include "train/callback.hpp"
#include "train/watch.hpp"

namespace netkiln {

/// Keeps the weights that did best on the validation split, and counts the checks since.
class EarlyStopping : public Callback {
 public:
  /// `measured` are the model's tensors, or their average.
  EarlyStopping(const Setup& setup, const EarlyStoppingSection& section,
                std::vector<NamedTensor> measured);

  void after_step(Training& training, std::vector<Record>& records) override;
  void after_last_step(Training& training) override;
  bool ends_training() const override { return checks_since_best_ >= patience_; }
  std::optional<Index> restore_best() const override;

  std::vector<NamedTensor> tensors() const override { return best_; }
  void save(Counters& counters) const override;
  void restore(const Counters& counters) override;

 private:
  void check(Training& training);
  double with_handicap(double value, Index step) const;

  WatchedFigure figure_;
  Index every_;
  Index patience_;
  Index warmup_;
  std::vector<NamedTensor> model_;
  std::vector<NamedTensor> measured_;
  std::vector<NamedTensor> best_;
  std::vector<Buffer> storage_;
  /// 0 until the first check with a defined figure.
  Index best_step_ = 0;
  double best_value_ = 0;
  Index checks_since_best_ = 0;
};

}  // namespace netkiln
