#include "train/training.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <netkiln/vectorize.hpp>

#include "train/early_stopping.hpp"
#include "train/layer_log.hpp"
#include "train/weight_average.hpp"

namespace netkiln {
namespace {

bool all_finite(std::span<const float> values) {
  float total = 0;
  vectorized([values, &total] {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < values.size(); ++i) {
      // Zero times NaN or infinity is NaN.
      sum += values[i] * 0.0F;
    }
    total = sum;
  });
  return total == 0;
}

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::vector<std::unique_ptr<Callback>> callbacks_of(const Setup& setup) {
  const TrainingSection& training = setup.experiment.training;
  std::vector<std::unique_ptr<Callback>> all;
  std::vector<NamedTensor> measured = setup.network.model.tensors();
  if (training.average_weights || training.average_decay) {
    all.push_back(std::make_unique<WeightAverage>(setup.network.model, training));
    measured = all.back()->tensors();
  }
  if (training.early_stopping) {
    all.push_back(
        std::make_unique<EarlyStopping>(setup, *training.early_stopping, std::move(measured)));
  }
  if (setup.experiment.logging.layers) {
    all.push_back(std::make_unique<LayerLog>(setup));
  }
  return all;
}

}  // namespace

Training::Training(Setup& setup, const Instruments& instruments)
    : Training(setup, std::make_unique<Stepper>(setup, instruments.statistics), instruments) {}

Training::Training(Setup& setup, std::unique_ptr<Stepper> stepper, const Instruments& instruments)
    : setup_(setup),
      stepper_(std::move(stepper)),
      statistics_(instruments.statistics),
      schedule_(instruments.schedule != nullptr ? *instruments.schedule : *own_schedule_),
      callbacks_(callbacks_of(setup)),
      learning_rates_(stepper_->optimizers().rule().optimizers.size()) {
  stepper_->show_scores_to(meter_);
}

bool Training::stopped_early() const {
  return std::ranges::any_of(callbacks_, &Callback::ends_training);
}

void Training::diverge(const std::string& what) const {
  throw Divergence(fmt::format(
      "training diverged at step {}: {} is no longer finite\n"
      "  lower optimizer.learning_rate (now {:g}), set training.clip_norm, or scale the inputs",
      step_, what, stepper_->optimizers().rule().optimizers[0]->learning_rate));
}

void Training::require_finite() const {
  for (const NamedTensor& tensor : setup_.network.model.tensors()) {
    if (!all_finite(tensor.values)) {
      diverge("'" + tensor.name + "'");
    }
  }
}

void Training::run_step() {
  bool measures_gradients = statistics_ != nullptr && statistics_->is_on;
  for (const auto& callback : callbacks_) {
    measures_gradients = callback->before_step(*this) || measures_gradients;
  }
  const Optimizers& optimizers = stepper_->optimizers();
  const double rate = schedule_.rate(
      {step_, setup_.schedule_steps, setup_.steps_per_epoch, optimizers.leading_rate()},
      schedule_state_);
  optimizers.scale_rates(rate, learning_rates_);
  stepper_->step(step_, learning_rates_, measures_gradients);
  ++step_;
  measured_.clear();
  for (Index head = 0; head < std::ssize(setup_.network.heads); ++head) {
    if (!std::isfinite(static_cast<float>(stepper_->plan().score(head)))) {
      diverge("the loss");
    }
  }
  meter_.add(stepper_->plan(), stepper_->feed());
}

void Training::swap_weights() { std::ranges::for_each(callbacks_, &Callback::swap_weights); }

const Measurement& Training::measure(const std::string& split) {
  if (!measured_.contains(split)) {
    const double start = steady_seconds();
    require_finite();
    swap_weights();
    const Measurement& result = measured_[split] = stepper_->measure(*setup_.data.find(split), {});
    swap_weights();
    if (!std::isfinite(result.values[0].second)) {
      diverge("the " + split + " loss");
    }
    measuring_seconds_ += steady_seconds() - start;
  }
  return measured_[split];
}

Record Training::record(const std::string& split, Entries<double> values) const {
  return {step_, (step_ + setup_.steps_per_epoch - 1) / setup_.steps_per_epoch, split,
          std::move(values)};
}

std::vector<Record> Training::records(bool training_is_due, bool evaluation_is_due) {
  std::vector<Record> due;
  if (training_is_due) {
    require_finite();
    due.push_back(record("train", meter_.take().values));
    due.back().values.emplace_back("learning_rate", learning_rates_[0]);
  }
  for (const std::string& split : experiment_.logging.evaluate_on) {
    if (evaluation_is_due && setup_.data.find(split) != nullptr) {
      // A `train` line is a running mean, so the measurement of those rows needs another name.
      due.push_back(record(split == "train" ? "train_all" : split, measure(split).values));
    }
  }
  return due;
}

void Training::show_schedule(const Watch& watch) {
  const Index every = watch.every.steps(setup_.steps_per_epoch);
  if (step_ % every != 0) {
    return;
  }
  const Index check = step_ / every - 1;
  const auto& given = experiment_.training.schedule_figures;
  const WatchedFigure figure =
      watched_figure(setup_, watch.metric, "the schedule", {}, given.has_value());
  if (!given || check < std::ssize(*given)) {
    schedule_.observe(given ? (*given)[check].value_or(NAN)
                            : measure("validation").values[figure.position].second,
                      figure.higher_is_better, schedule_state_);
  }
}

std::vector<Record> Training::advance() {
  const double start = steady_seconds() - measuring_seconds_;
  run_step();
  std::vector<Record> added;
  for (const auto& callback : callbacks_) {
    callback->after_step(*this, added);
  }
  seconds_ += steady_seconds() - measuring_seconds_ - start;
  if (schedule_watch_) {
    show_schedule(*schedule_watch_);
  }
  std::vector<Record> due = records(step_ % log_every_ == 0, step_ % evaluate_every_ == 0);
  std::ranges::move(added, std::back_inserter(due));
  return due;
}

double Training::batch_loss() const {
  const std::vector<Head>& heads = setup_.network.heads;
  double loss = 0;
  for (Index head = 0; head < std::ssize(heads); ++head) {
    const double weight = stepper_->feed().targets(head).weight;
    loss += weight > 0 ? heads[head].weight * stepper_->plan().score(head) / weight : 0;
  }
  return loss;
}

std::vector<Record> Training::conclude() {
  require_finite();
  std::vector<Record> last = records(meter_.rows() > 0, step_ % evaluate_every_ != 0);
  for (const auto& callback : callbacks_) {
    callback->after_last_step(*this);
  }
  swap_weights();
  restore_best();
  return last;
}

bool Training::restore_best() {
  for (const auto& callback : callbacks_) {
    if (const std::optional<Index> step = callback->restore_best()) {
      best_step_ = step;
    }
  }
  return best_step_.has_value();
}

std::vector<NamedTensor> Training::tensors() {
  std::vector<NamedTensor> all = setup_.network.model.tensors();
  std::ranges::move(stepper_->optimizer_state(), std::back_inserter(all));
  for (const auto& callback : callbacks_) {
    std::ranges::move(callback->tensors(), std::back_inserter(all));
  }
  return all;
}

Counters Training::counters() const {
  Counters counters{step_,
                    {{"schedule", schedule_state_}, {"learning_rate", {learning_rates_[0]}}}};
  meter_.save(counters);
  for (const auto& callback : callbacks_) {
    callback->save(counters);
  }
  return counters;
}

void Training::restore(const Counters& counters) {
  step_ = counters.step;
  schedule_state_ = counters.list("schedule");
  learning_rates_[0] = counters.list("learning_rate").at(0);
  meter_.restore(counters);
  for (const auto& callback : callbacks_) {
    callback->restore(counters);
  }
}

}  // namespace netkiln
