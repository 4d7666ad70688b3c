#include "train/training.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <netkiln/vectorize.hpp>

#include "support/mapped_file.hpp"
#include "support/text.hpp"
#include "train/early_stopping.hpp"
#include "train/evaluation.hpp"
#include "train/layer_log.hpp"
#include "train/optimizers.hpp"
#include "train/row_order.hpp"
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

}  // namespace

struct Training::State {
  const Setup& setup;
  Instruments instruments;
  const Experiment& experiment = setup.experiment;
  Optimizers optimizers{setup};
  std::unique_ptr<Schedule> own_schedule = experiment.schedule.make();
  const Schedule* schedule =
      instruments.schedule != nullptr ? instruments.schedule : own_schedule.get();
  std::optional<Watch> schedule_watch = schedule->watch();
  Index log_every = experiment.logging.every.steps(setup.steps_per_epoch);
  Index evaluate_every = experiment.logging.evaluate_every.steps(setup.steps_per_epoch);
  Plan plan{setup.network.model, setup.batch_rows,       experiment.seed,
            optimizers.rule(),   instruments.statistics, setup.team};
  RowOrder order{setup};
  Augmenter augmenter{experiment, setup.network};
  SplitFeed feed{setup.network, setup.batch_rows, &augmenter};
  Meter meter{setup.network};
  std::optional<Evaluator> evaluator;
  std::optional<WeightAverage> average;
  std::optional<EarlyStopping> early_stopping;
  std::unique_ptr<LayerLog> layer_log =
      experiment.logging.layers ? std::make_unique<LayerLog>(setup) : nullptr;

  Index step = 0;
  /// The optimizer's own, and then each group's.
  std::vector<double> learning_rates = std::vector<double>(optimizers.rule().optimizers.size());
  Schedule::State schedule_state;
  std::optional<Index> best_step;
  /// Measured at this step, so that everything that falls due together shares one pass.
  std::map<std::string, Measurement> measured;

  /// In a team: the others have what the leader began with, and it has their optimizer's state.
  bool is_spread = false;
  bool is_gathered = true;

  double seconds = 0;
  struct Profiled {
    Index steps = 0;
    Index rows = 0;
    bool is_warm = false;
    Index bytes_sent = 0;
    Index bytes_received = 0;
  };
  std::optional<Profiled> profiled;

  State(const Setup& trained, const Instruments& given) : setup(trained), instruments(given) {
    if (experiment.training.average_weights) {
      average.emplace(setup.network.model, *experiment.training.average_weights);
    }
    if (experiment.training.early_stopping) {
      early_stopping.emplace(setup, *experiment.training.early_stopping,
                             average ? average->tensors() : setup.network.model.tensors());
    }
  }

  void exchange_average() {
    if (average) {
      average->exchange();
    }
  }

  [[noreturn]] void diverge(const std::string& what) const {
    throw Divergence(fmt::format(
        "training diverged at step {}: {} is no longer finite\n"
        "  lower optimizer.learning_rate (now {:g}), set training.clip_norm, or scale the inputs",
        step, what, optimizers.rule().optimizers[0]->learning_rate));
  }

  void require_finite() const {
    for (const NamedTensor& tensor : setup.network.model.tensors()) {
      if (!all_finite(tensor.values)) {
        diverge("'" + tensor.name + "'");
      }
    }
  }

  /// The first step also generates kernels, so it counts only until there is a second.
  void count_in_profile(Index rows) {
    if (!profiled) {
      return;
    }
    if (profiled->steps == 1 && !profiled->is_warm) {
      plan.start_profile();
      profiled = Profiled{.is_warm = true};
    }
    ++profiled->steps;
    profiled->rows += rows;
  }

  void spread_state() {
    together(*setup.team, {Order::Kind::take_state}, [this] {
      spread(*setup.team, setup.network.model.tensors());
      spread(*setup.team, plan.optimizer_state());
    });
    is_spread = true;
  }

  void gather_state() {
    together(*setup.team, {Order::Kind::give_state}, [this] {
      // Each process may have its own copy of the data.
      MappedFile::require_unchanged();
      plan.gather_optimizer_state();
    });
    is_gathered = true;
  }

  void run_batch(bool measures_gradients) {
    const std::span<const Index> rows = order.at(step);
    feed.choose(setup.data.train(), rows, true, step);
    count_in_profile(std::ssize(rows));
    plan.run({std::ssize(rows), feed, true, step, learning_rates, measures_gradients});
  }

  void run_batch_together(bool measures_gradients) {
    Team& team = *setup.team;
    if (!is_spread) {
      spread_state();
    }
    const Index sent = team.bytes_sent();
    const Index received = team.bytes_received();
    together(team, {Order::Kind::step, measures_gradients, step}, [&] {
      team.send(Team::leader, Team::everyone, std::span(learning_rates));
      team.exchange();
      run_batch(measures_gradients);
    });
    is_gathered = false;
    if (profiled) {
      profiled->bytes_sent += team.bytes_sent() - sent;
      profiled->bytes_received += team.bytes_received() - received;
    }
  }

  /// In a team, the others put their weights aside likewise, and are given the leader's average.
  Measurement evaluate(const Split& split) {
    exchange_average();
    Measurement result = (evaluator ? *evaluator : evaluator.emplace(setup)).measure(split);
    exchange_average();
    return result;
  }

  void train_step(bool measures_gradients) {
    const auto start = std::chrono::steady_clock::now();
    const double lead = optimizers.leading_rate();
    optimizers.scale_rates(
        schedule->rate({step, setup.schedule_steps, setup.steps_per_epoch, lead}, schedule_state),
        learning_rates);
    setup.team != nullptr ? run_batch_together(measures_gradients) : run_batch(measures_gradients);
    if (average) {
      average->add(step + 1);
    }
    ++step;
    measured.clear();
    for (Index head = 0; head < std::ssize(setup.network.heads); ++head) {
      if (!std::isfinite(static_cast<float>(plan.score(head)))) {
        diverge("the loss");
      }
    }
    meter.add(plan, feed);
    seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  const Measurement& measure(const std::string& split) {
    if (!measured.contains(split)) {
      require_finite();
      const Measurement& result = measured[split] = evaluate(*setup.data.find(split));
      if (!std::isfinite(result.values[0].second)) {
        diverge("the " + split + " loss");
      }
    }
    return measured[split];
  }

  Record record(const std::string& split, Entries<double> values) const {
    return {step, (step + setup.steps_per_epoch - 1) / setup.steps_per_epoch, split,
            std::move(values)};
  }

  std::vector<Record> records(bool training_is_due, bool evaluation_is_due) {
    std::vector<Record> due;
    if (training_is_due) {
      require_finite();
      due.push_back(record("train", meter.take().values));
      due.back().values.emplace_back("learning_rate", learning_rates[0]);
    }
    for (const std::string& split : experiment.logging.evaluate_on) {
      if (evaluation_is_due && setup.data.find(split) != nullptr) {
        // A `train` line is a running mean, so the measurement of those rows needs another name.
        due.push_back(record(split == "train" ? "train_all" : split, measure(split).values));
      }
    }
    return due;
  }

  /// `check` counts from 0.
  void show_schedule(const Watch& watch, std::size_t check) {
    const auto& given = experiment.training.schedule_figures;
    const WatchedFigure figure =
        watched_figure(setup, watch.metric, "the schedule", {}, given.has_value());
    if (!given || check < given->size()) {
      schedule->observe(given ? (*given)[check].value_or(NAN)
                              : measure("validation").values[figure.position].second,
                        figure.higher_is_better, schedule_state);
    }
  }

  void watch_validation() {
    if (schedule_watch) {
      if (const Index every = schedule_watch->every.steps(setup.steps_per_epoch);
          step % every == 0) {
        show_schedule(*schedule_watch, step / every - 1);
      }
    }
    if (early_stopping && early_stopping->is_due(step)) {
      early_stopping->observe(step, measure("validation"));
    }
  }
};

Training::Training(Setup& setup, const Instruments& instruments)
    : state_(std::make_unique<State>(setup, instruments)) {}
Training::~Training() = default;

Index Training::step() const { return state_->step; }
Index Training::saved_step() const { return state_->best_step.value_or(step()); }
double Training::train_seconds() const { return state_->seconds; }
bool Training::stopped_early() const {
  return state_->early_stopping && state_->early_stopping->has_run_out();
}
bool Training::finished() const { return step() >= state_->setup.total_steps || stopped_early(); }
void Training::require_finite() const { state_->require_finite(); }

std::vector<Record> Training::advance() {
  State& state = *state_;
  const bool logs_layers =
      state.layer_log && (state.step == 0 || (state.step + 1) % state.log_every == 0);
  if (logs_layers) {
    state.layer_log->begin_step();
  }
  const NodeStatistics* statistics = state.instruments.statistics;
  state.train_step(logs_layers || (statistics != nullptr && statistics->is_on));
  state.watch_validation();
  std::vector<Record> due =
      state.records(state.step % state.log_every == 0, state.step % state.evaluate_every == 0);
  if (logs_layers) {
    due.push_back(state.record(layers_split, state.layer_log->end_step(state.plan)));
  }
  return due;
}

void Training::release_values() { state_->plan.release_values(); }
const Plan& Training::plan() const { return state_->plan; }
std::span<const double> Training::learning_rates() const { return state_->learning_rates; }

double Training::batch_loss() const {
  const std::vector<Head>& heads = state_->setup.network.heads;
  double loss = 0;
  for (Index head = 0; head < std::ssize(heads); ++head) {
    const double weight = state_->feed.targets(head).weight;
    loss += weight > 0 ? heads[head].weight * state_->plan.score(head) / weight : 0;
  }
  return loss;
}

std::vector<Record> Training::conclude() {
  State& state = *state_;
  state.require_finite();
  std::vector<Record> last =
      state.records(state.meter.rows() > 0, state.step % state.evaluate_every != 0);
  if (state.early_stopping) {
    if (!state.early_stopping->is_due(state.step)) {
      state.early_stopping->observe(state.step, state.measure("validation"));
    }
    state.best_step = state.early_stopping->restore_best();
  }
  state.exchange_average();
  return last;
}

bool Training::salvage() {
  state_->best_step =
      state_->early_stopping ? state_->early_stopping->restore_best() : std::nullopt;
  if (state_->best_step) {
    state_->exchange_average();
  }
  return state_->best_step.has_value();
}

std::vector<NamedTensor> Training::tensors() {
  if (!state_->is_gathered) {
    state_->gather_state();
  }
  std::vector<NamedTensor> all = state_->setup.network.model.tensors();
  std::ranges::move(state_->plan.optimizer_state(), std::back_inserter(all));
  if (state_->average) {
    std::ranges::copy(state_->average->tensors(), std::back_inserter(all));
  }
  if (state_->early_stopping) {
    std::ranges::copy(state_->early_stopping->best_tensors(), std::back_inserter(all));
  }
  return all;
}

Counters Training::counters() const {
  Counters counters{
      step(),
      {{"schedule", state_->schedule_state}, {"learning_rate", {state_->learning_rates[0]}}}};
  state_->meter.save(counters);
  if (state_->early_stopping) {
    state_->early_stopping->save(counters);
  }
  return counters;
}

void Training::restore(const Counters& counters) {
  state_->step = counters.step;
  state_->schedule_state = counters.list("schedule");
  state_->learning_rates[0] = counters.list("learning_rate").at(0);
  state_->meter.restore(counters);
  if (state_->early_stopping) {
    state_->early_stopping->restore(counters);
  }
}

void Training::obey(const Order& order) {
  if (order.kind == Order::Kind::take_state) {
    state_->spread_state();
  } else if (order.kind == Order::Kind::give_state) {
    state_->gather_state();
  } else if (order.kind == Order::Kind::step) {
    state_->step = order.number;
    state_->run_batch_together(order.measures_gradients);
  } else {
    state_->evaluate(*state_->setup.data.splits.at(order.number).second);
  }
}

void Training::start_profile() {
  state_->plan.start_profile();
  state_->profiled = State::Profiled{};
}

std::string Training::profile() const {
  const State::Profiled counted = state_->profiled.value_or(State::Profiled{});
  std::string report = state_->plan.profile().report(counted.steps, counted.rows);
  if (state_->setup.team != nullptr && counted.steps > 0) {
    const auto a_step = [&counted](Index bytes) {
      return format_bytes(static_cast<double>(bytes) / static_cast<double>(counted.steps));
    };
    report += fmt::format("in a step, this process sent {} and received {}\n",
                          a_step(counted.bytes_sent), a_step(counted.bytes_received));
  }
  return report;
}

}  // namespace netkiln
