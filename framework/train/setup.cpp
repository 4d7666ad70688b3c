#include "train/setup.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/plan.hpp"
#include "kernels/cpu.hpp"
#include "kernels/onednn/library.hpp"
#include "loader/first_use.hpp"
#include "loader/loaded.hpp"
#include "probe/libm_calls.hpp"
#include "support/files.hpp"
#include "train/augmenter.hpp"
#include "train/batch_stage.hpp"
#include "train/batching.hpp"
#include "train/cautions.hpp"
#include "train/decision_checks.hpp"
#include "train/formula_loss.hpp"
#include "train/frozen_body.hpp"
#include "train/head_checks.hpp"
#include "train/indices.hpp"
#include "train/look_ahead.hpp"
#include "train/memory_need.hpp"
#include "train/optimizers.hpp"
#include "train/row_sample.hpp"
#include "train/sampling.hpp"
#include "train/split_feed.hpp"
#include "train/watch.hpp"
#include "train/weights.hpp"

namespace netkiln {
namespace {

void count_steps(Setup& setup) {
  const Experiment& experiment = setup.experiment;
  const TrainingSection& training = experiment.training;
  const Index rows = setup.data.train().rows();
  const Index asked = training.batch_size.word.empty() ? training.batch_size.value : rows;
  if (asked > rows && training.drop_last) {
    throw InputError(
        fmt::format(
            "a batch of {} is larger than the {} training rows, so drop_last would drop them all",
            asked, rows),
        "lower batch_size, or set 'drop_last: false'", experiment.place("training.batch_size"));
  }
  setup.batch_rows = std::min(asked, rows);
  setup.steps_per_epoch =
      (rows + (training.drop_last ? 0 : setup.batch_rows - 1)) / setup.batch_rows;
  setup.total_steps = training.steps
                          ? *training.steps
                          : Shape{training.epochs.value_or(0), setup.steps_per_epoch}.size();
  setup.schedule_steps = training.schedule_length
                             ? training.schedule_length->steps(setup.steps_per_epoch)
                             : setup.total_steps;
  if (setup.schedule_steps < setup.total_steps) {
    throw InputError(fmt::format("the schedule would end after {} of the run's {} steps",
                                 setup.schedule_steps, setup.total_steps),
                     "lengthen it, or leave it out", experiment.place("training.schedule_length"));
  }
}

void choose_precision(Setup& setup) {
  const Experiment& experiment = setup.experiment;
  if (const std::string& name = experiment.training.precision; name != "f32") {
    setup.precision = name == "bf16" ? Precision::bf16 : Precision::int16;
  }
  if (setup.precision == Precision::bf16 &&
      setup.network.model.arithmetic() == Arithmetic::portable) {
    throw InputError("bf16 rounds in its own way on each kind of CPU, so it cannot be portable",
                     "set 'precision: f32' or 'precision: int16', or else 'arithmetic: native'",
                     experiment.place("training.precision"));
  }
  if (!is_supported(setup.precision)) {
    throw InputError(
        fmt::format("bf16 needs AVX-512 with its bf16 instructions, and only {} is available here",
                    kernels::instruction_set()),
        "use a CPU that has them, such as AMD's from Zen 4 on, or start a run with 'precision: "
        "f32'",
        experiment.place("training.precision"));
  }
}

void check_portable_plugins(Setup& setup) {
  const Experiment& experiment = setup.experiment;
  if (setup.network.model.arithmetic() != Arithmetic::portable) {
    return;
  }
  for (const Path& plugin : experiment.plugins) {
    // A file of modules has no library.
    const std::filesystem::path library = loaded_library(plugin.text);
    if (library.empty()) {
      continue;
    }
    if (const auto calls = libm_calls(read_file(library)); !calls.empty()) {
      setup.warn(
          fmt::format(
              "the plugin {} calls the C library's {}, so another machine may give other bytes",
              plugin.text, fmt::join(calls, ", ")),
          "call netkiln::portable::exp, log, tanh and the like in their place",
          experiment.place("plugins"));
    }
  }
}

void check_learning(Setup& setup) {
  const Network& network = setup.network;
  const Experiment& experiment = setup.experiment;
  if (std::ranges::none_of(network.model.nodes(), &Node::learns)) {
    throw InputError("the model has no trainable parameters",
                     "add a layer that has some, such as dense", experiment.place("model.layers"));
  }
}

void check_looking_ahead(Setup& setup) {
  for (Index head = 0; head < std::ssize(setup.network.heads); ++head) {
    if (!setup.network.heads[head].target.shifts.empty()) {
      refuse_looking_ahead(setup.network, head);
    }
  }
}

void check_measuring(Setup& setup) {
  const Experiment& experiment = setup.experiment;
  if (experiment.training.refit && !setup.data.encoding.forecast) {
    throw InputError("'refit' is for a forecast, whose latest rows tell it most",
                     "leave it out; 'netkiln sweep --refit' trains on the validation rows too",
                     experiment.place("training.refit"));
  }
  if (const auto& stopping = experiment.training.early_stopping) {
    watched_figure(setup, stopping->metric, "early stopping",
                   experiment.place("training.early_stopping"));
  }
  if (const auto watch = experiment.schedule.make()->watch()) {
    watched_figure(setup, watch->metric, "the schedule '" + experiment.schedule.type() + "'",
                   experiment.schedule.place("metric"),
                   experiment.training.schedule_figures.has_value());
  }
  const std::vector<std::string>& splits = experiment.logging.evaluate_on;
  for (const std::string& name : splits) {
    if (setup.data.find(name) == nullptr && splits != LoggingSection{}.evaluate_on) {
      setup.warn(fmt::format("there is no {} split to evaluate on", name),
                 fmt::format("set split.{}, or take it out of this list", name),
                 experiment.place("logging.evaluate_on"));
    }
  }
}

/// Tries the transforms on a row, whose values some of them need within a range.
void check_augmenting(Setup& setup) {
  const Augmenter trial(setup.experiment, setup.network);
  const Index row = 0;
  for (Index input = 0; input < std::ssize(setup.network.encoding.inputs); ++input) {
    if (const Shape shape = setup.network.encoding.inputs[input].shape();
        shape.is_image() && !setup.experiment.training.augment.empty()) {
      std::vector<float> values(shape.size());
      setup.data.train().gather_input(input, {&row, 1}, {values.data(), 1, shape.size()});
      try {
        trial.change_input(input, 0, 0, {values.data(), 1, shape.size()});
      } catch (const InputError& error) {
        throw setup.experiment.training.augment[0].locate(error);
      }
    }
  }
}

/// It runs on a few rows, to find what only their values show.
void try_batch_stage(const Setup& setup) {
  check_batch_stage(setup.experiment, setup.network);
  const Augmenter augmenter(setup.experiment, setup.network);
  const std::vector<Index> rows =
      sample_positions(setup.data.train().rows(), std::min<Index>(setup.batch_rows, 16));
  try {
    SplitFeed(setup.network, std::ssize(rows), &augmenter).choose(setup.data.train(), rows, true);
  } catch (const InputError& error) {
    const Diagnostic& first = error.diagnostics()[0];
    throw InputError(first.message, first.hint,
                     first.place.source ? first.place : setup.experiment.place("batch.forward"));
  } catch (const std::runtime_error& error) {
    throw InputError(error.what(), {}, setup.experiment.place("batch"));
  }
}

void check_groups(Setup& setup) {
  const Model& model = setup.network.model;
  const Optimizers trial(setup);
  std::vector<bool> is_used(trial.rule().optimizers.size());
  for (std::size_t i = 0; i < model.parameters().size(); ++i) {
    const int number = trial.rule().optimizer_of[i];
    is_used[number] = is_used[number] || model.learns(model.parameters()[i]);
  }
  for (std::size_t number = 1; number < is_used.size(); ++number) {
    if (!is_used[number]) {
      setup.warn("this group changes nothing: its tensors are frozen, or in earlier groups",
                 "the first group that matches counts, so put narrow patterns before wide ones",
                 setup.experiment.place(fmt::format("optimizer.groups.{}.match", number - 1)));
    }
  }
}

void measure_needs(Setup& setup) {
  const Model& model = setup.network.model;
  setup.memory_bytes = peak_memory(setup);
  if (setup.network.batch) {
    const Model& stage = setup.network.batch->model(BatchStage::Mode::training);
    setup.memory_bytes += stage.weight_bytes() + Plan::bytes(stage, setup.batch_rows, {});
  }
  require_memory(model, setup.memory_bytes);
  setup.usable_threads =
      Partition(model, setup.batch_rows, true, training_batching(setup)).widest_stage();
}

void check_new_plugins(const Network& network) {
  for (const Node& node : network.model.nodes()) {
    if (node.layer && node.derived == nullptr && !node.serves_loss) {
      check_first_use(node.choice, node.setup);
    }
  }
  for (const Head& head : network.heads) {
    if (!wanted_loss(head)) {
      check_first_use(head.choice);
    }
  }
}

}  // namespace

Setup set_up(const Experiment& experiment, PreparedData data) {
  onednn::require_own_threads();
  Network network = assemble_network(experiment, data.encoding, &data.train());
  for (const auto& [name, split] : data.splits) {
    require_indices(network, *split, "the " + name + " split");
  }
  Setup setup{experiment, std::move(network), std::move(data)};
  setup.warnings = setup.data.warnings;
  std::vector<Diagnostic> errors;
  for (const auto check : {count_steps, choose_precision, check_portable_plugins, check_learning,
                           check_heads, check_looking_ahead, check_measuring, check_decision_rows,
                           check_augmenting, check_groups}) {
    try {
      check(setup);
    } catch (const InputError& error) {
      errors.insert(errors.end(), error.diagnostics().begin(), error.diagnostics().end());
    }
  }
  if (!errors.empty()) {
    throw InputError(std::move(errors));
  }
  add_cautions(setup);
  check_new_plugins(setup.network);
  set_frozen_bodies_apart(setup);
  measure_needs(setup);
  setup.network.model.allocate(experiment.seed);
  if (!experiment.model.weights.empty()) {
    load_starting_weights(setup);
  }
  if (experiment.batch) {
    try_batch_stage(setup);
  }
  if (experiment.sampling) {
    const Sampler trial(experiment, setup.network);
  }
  return setup;
}

}  // namespace netkiln
