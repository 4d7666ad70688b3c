#include "train/early_stopping.hpp"

#include <algorithm>
#include <cmath>

#include "train/training.hpp"

namespace netkiln {
namespace {

void copy_tensors(const std::vector<NamedTensor>& from, const std::vector<NamedTensor>& to) {
  for (std::size_t i = 0; i < from.size(); ++i) {
    std::ranges::copy(from[i].values, to[i].values.begin());
  }
}

}  // namespace

EarlyStopping::EarlyStopping(const Setup& setup, const EarlyStoppingSection& section,
                             std::vector<NamedTensor> measured)
    : figure_(watched_figure(setup, section.metric, "early stopping", {})),
      every_(section.every.steps(setup.steps_per_epoch)),
      patience_(std::max<Index>(section.patience, 1)),
      warmup_(section.warmup ? section.warmup->steps(setup.steps_per_epoch) : 0),
      model_(setup.network.model.tensors()),
      measured_(std::move(measured)) {
  for (const NamedTensor& tensor : measured_) {
    best_.push_back(
        {"best/" + tensor.name, tensor.shape, storage_.emplace_back(tensor.shape.size()).all()});
  }
}

void EarlyStopping::after_step(Training& training, std::vector<Record>& /*records*/) {
  if (training.step() % every_ == 0) {
    check(training);
  }
}

void EarlyStopping::after_last_step(Training& training) {
  if (training.step() % every_ != 0) {
    check(training);
  }
}

/// A model that has hardly begun gives cautious answers, which a few validation rows may favour by
/// chance. So its error counts for up to a tenth more, the earlier it is. A figure that should be
/// high is taken to be perfect at 1.
double EarlyStopping::with_handicap(double value, Index step) const {
  if (step >= warmup_) {
    return value;
  }
  const double share = 0.1 * (1 - static_cast<double>(step) / static_cast<double>(warmup_));
  return figure_.higher_is_better ? value - share * std::abs(1 - value)
                                  : value + share * std::abs(value);
}

void EarlyStopping::check(Training& training) {
  const double value = with_handicap(training.measure("validation").values[figure_.position].second,
                                     training.step());
  const bool improves = figure_.higher_is_better ? value > best_value_ : value < best_value_;
  if (std::isfinite(value) && (best_step_ == 0 || improves)) {
    best_step_ = training.step();
    best_value_ = value;
    checks_since_best_ = 0;
    copy_tensors(measured_, best_);
  } else if (training.step() > warmup_) {
    ++checks_since_best_;
  }
}

std::optional<Index> EarlyStopping::restore_best() const {
  if (best_step_ == 0) {
    return std::nullopt;
  }
  copy_tensors(best_, model_);
  return best_step_;
}

void EarlyStopping::save(Counters& counters) const {
  counters.lists["early_stopping"] = {static_cast<double>(best_step_), best_value_,
                                      static_cast<double>(checks_since_best_)};
}

void EarlyStopping::restore(const Counters& counters) {
  const std::vector<double> saved = counters.list("early_stopping");
  best_step_ = static_cast<Index>(saved.at(0));
  best_value_ = saved.at(1);
  checks_since_best_ = static_cast<Index>(saved.at(2));
}

}  // namespace netkiln
