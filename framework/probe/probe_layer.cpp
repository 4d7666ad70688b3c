#include <cmath>
#include <netkiln/expansion.hpp>

#include "probe/cases.hpp"
#include "probe/finite_difference.hpp"
#include "probe/layer_run.hpp"
#include "probe/probe_formula.hpp"
#include "probe/probe_steps.hpp"

namespace netkiln {
namespace probe {
namespace {

constexpr Index layer_rows = 5;
constexpr Index layer_shard_rows = 2;

/// Extents differ from each other, so that a mix-up of axes shows.
std::vector<std::vector<Shape>> usual_inputs() {
  return {{{12}},
          {{6, 7, 4}},
          {{12}, {12}},
          {{19}},
          {{1}},
          {{3, 4}},
          {{11, 6}},
          {{2, 2, 3}},
          {{9, 8, 1}},
          {{5, 5, 24}},
          {{5}, {5}, {5}},
          {{4, 3, 2}, {4, 3, 2}},
          {{4, 3, 2}, {4, 3, 5}},
          {{7}, {3}},
          {{5, 3}, {9, 3}}};
}

void expect_results(const Results& expected, const Results& found, Match match,
                    const std::string& fault) {
  const auto wanted = expected.all();
  const auto got = found.all();
  for (std::size_t i = 0; i < got.size(); ++i) {
    expect_same(*wanted[i], got[i]->values, match, fault);
  }
}

const Labelled* first_not_finite(const Results& results) {
  for (const Labelled* tensor : results.all()) {
    expect_set(*tensor);
    if (!all_finite(tensor->values)) {
      return tensor;
    }
  }
  return nullptr;
}

template <class Change>
void change_inputs(Subject& subject, Change change) {
  for (Values& input : subject.inputs) {
    std::ranges::transform(input, input.begin(), change);
  }
}

/// A layer such as a logarithm is not defined everywhere. It gets inputs between 0 and 1.
Results run_within_domain(Subject& subject, const Manner& manner) {
  Results results = run_layer(subject, manner);
  if (first_not_finite(results) != nullptr && !all_finite(results.output.values)) {
    change_inputs(subject, [](float x) { return 0.5F + 0.4F * std::tanh(x); });
    results = run_layer(subject, manner);
    expect_set(results.output);
    if (!all_finite(results.output.values)) {
      throw InputError("its output is not finite, even for inputs between 0 and 1");
    }
  }
  if (const Labelled* tensor = first_not_finite(results)) {
    const auto bad =
        std::ranges::find_if(tensor->values, [](float x) { return !std::isfinite(x); });
    throw Finding(tensor->at(bad - tensor->values.begin()) + " is not finite");
  }
  return results;
}

void check_gradients(Subject& subject, const Results& results, Manner manner, Index samples) {
  if (subject.setup.surrogate_gradient) {
    return;
  }
  manner.backward = false;
  const Objective objective{[&] { return run_layer(subject, manner).output.values; },
                            subject.output_gradient};
  for (std::size_t i = 0; i < subject.inputs.size() && !subject.layer->reads_indices(); ++i) {
    expect_derivative(objective, subject.inputs[i], results.input_gradients[i], samples);
  }
  for (std::size_t i = 0; i < subject.parameters.size() && !manner.frozen; ++i) {
    if (subject.setup.parameters[i].learned) {
      expect_derivative(objective, subject.parameters[i], results.parameter_gradients[i], samples);
    }
  }
}

void check_repeatable(const Subject& subject, const Results& results, Manner manner) {
  expect_results(results, run_layer(subject, manner), Match::exact,
                 "a second run gives another answer (take random numbers from pass.random, and "
                 "keep no state between calls)");
  manner.shard_rows = layer_shard_rows;
  expect_results(results, run_layer(subject, manner), Match::close,
                 "the answer depends on how the batch is split (read random numbers from "
                 "pass.first_row on, and use batch_sums for statistics of the batch)");
}

void check_promises(const Subject& subject, const Results& results) {
  const LayerSetup& setup = subject.setup;
  const auto hold = [&](const Manner& manner, const std::string& promise) {
    expect_results(results, run_layer(subject, manner), Match::close,
                   "setup promises " + promise + ", but then the answer changes");
  };
  const bool keeps_size =
      subject.shape.size() == setup.inputs[0].size() && subject.totals == subject.output_totals;
  if (!setup.backward_reads_input) {
    hold({.spoil_input = true}, "that backward does not read the input");
  }
  if (!setup.backward_reads_output) {
    hold({.spoil_output = true}, "that backward does not read the output");
  }
  if (setup.in_place && keeps_size && !setup.backward_reads_input) {
    hold({.in_place = true, .gradient_in_place = true}, "in_place");
  } else if (setup.in_place && keeps_size) {
    hold({.backward = false, .in_place = true}, "in_place");
    hold({.gradient_in_place = true}, "in_place");
  }
  if (setup.skips_unwanted_gradients) {
    hold({.wants_input_gradients = false}, "skips_unwanted_gradients");
    hold({.wants_parameter_gradients = false}, "skips_unwanted_gradients");
  }
  if (setup.is_view && (!keeps_size || results.output.values != subject.inputs[0])) {
    throw Finding("setup promises is_view, but the output is not the input");
  }
}

/// A plan for large batches also runs an epoch's short last one, so any slicing must suit any rows.
void check_slices(const Subject& subject, const Results& results) {
  const auto* layer = dynamic_cast<const SlicedLayer*>(subject.layer.get());
  if (layer == nullptr) {
    return;
  }
  for (const auto& [batch_rows, shard_rows] :
       {std::pair{layer_rows, layer_rows}, {layer_rows, layer_shard_rows}, {1024, 16}}) {
    expect_results(results, run_layer(subject, {.slicing = layer->slice(batch_rows, shard_rows)}),
                   Match::close,
                   "its slices and tiles give another answer than one whole slice (each sets its "
                   "own part, tiles cover every learned parameter, and they read none)");
  }
}

/// Only a layer with batch sums runs differently when it is frozen.
void check_frozen(Subject& subject, Index samples) {
  const Manner frozen{.frozen = true,
                      .wants_parameter_gradients = !subject.setup.skips_unwanted_gradients};
  try {
    check_gradients(subject, run_within_domain(subject, frozen), frozen, samples);
  } catch (const Finding& finding) {
    throw Finding(std::string("when frozen, ") + finding.what());
  }
}

void check_layer(const Choice<Layer>& choice, Subject& subject, bool quick) {
  const Index samples = quick ? 16 : 48;
  const Results results = run_within_domain(subject, {});
  check_repeatable(subject, results, {});
  check_gradients(subject, results, {}, samples);
  check_promises(subject, results);
  check_slices(subject, results);
  if (subject.setup.batch_sums > 0) {
    check_frozen(subject, samples);
  }
  const Manner evaluating{.training = false, .backward = false};
  check_repeatable(subject, run_within_domain(subject, evaluating), evaluating);
  check_steps(choice, subject);
  if (!quick && !subject.layer->reads_indices()) {
    // Larger inputs reach the far pieces of a function, such as where it is clipped.
    change_inputs(subject, [](float x) { return 4 * x; });
    const Results far = run_layer(subject);
    if (first_not_finite(far) == nullptr) {
      check_gradients(subject, far, {}, samples);
    }
  }
}

std::string describe_inputs(const std::vector<Shape>& inputs) {
  std::string text;
  for (const Shape& input : inputs) {
    text += (text.empty() ? "" : " and ") + input.text();
  }
  return (inputs.size() == 1 ? "input " : "inputs ") + text;
}

/// If it takes none of the inputs, the mistake that it got furthest to is thrown, with its place.
ProbeReport try_formula_on(const Choice<Layer>& layer, const ProbeOptions& options) {
  std::vector<std::vector<Shape>> all = options.inputs;
  if (all.empty()) {
    all = {{{32}}, {{10, 32}}, {{8, 12, 32}}, {{32}, {32}}, {{10, 32}, {10, 32}}};
    all.push_back({{10, 32}, {10, 32}, {10, 32}});
  }
  ProbeReport report;
  std::vector<Diagnostic> mistakes;
  for (const std::vector<Shape>& inputs : all) {
    try {
      report.checked.push_back(describe_inputs(inputs) +
                               try_formula(layer, inputs, options.outputs_needed));
    } catch (const InputError& refusal) {
      const Diagnostic& first = refusal.diagnostics().front();
      if (mistakes.empty() || first.place.line > mistakes.front().place.line) {
        mistakes = refusal.diagnostics();
      }
    } catch (const Finding& finding) {
      report.findings.push_back("with " + describe_inputs(inputs) + ", " + finding.what());
    }
  }
  if (report.checked.empty() && report.findings.empty()) {
    throw InputError(mistakes);
  }
  return report;
}

}  // namespace
}  // namespace probe

ProbeReport probe_layer(const Choice<Layer>& layer, const ProbeOptions& options) {
  if (dynamic_cast<const FormulaLayer*>(layer.make().get()) != nullptr) {
    return probe::try_formula_on(layer, options);
  }
  bool surrogate = false;
  std::vector<probe::Case> cases;
  for (const auto& inputs : options.inputs.empty() ? probe::usual_inputs() : options.inputs) {
    cases.push_back({probe::describe_inputs(inputs), [&layer, &options, &surrogate, inputs] {
                       probe::Subject subject =
                           probe::make_subject(layer, inputs, probe::layer_rows,
                                               options.outputs_needed, options.vocabulary);
                       probe::check_layer(layer, subject, options.quick);
                       surrogate = surrogate || subject.setup.surrogate_gradient;
                     }});
  }
  ProbeReport report = probe::run_cases(cases, options);
  report.surrogate = surrogate;
  return report;
}

}  // namespace netkiln
