#include <fmt/format.h>

#include <cmath>

#include "loader/contracts/contracts.hpp"

namespace netkiln {
namespace {

constexpr Index measured_rows = 60;

double measure_in_batches(const Choice<Metric>& choice, const Targets& targets, Index batch_rows) {
  const bool classes = targets.kind == TargetKind::classes;
  const Index width = classes ? targets.class_count() : targets.width;
  const Random random(1, "contract");
  std::vector<float> outputs(measured_rows * width);
  std::vector<float> wanted(measured_rows * targets.width);
  for (Index i = 0; i < std::ssize(outputs); ++i) {
    outputs[i] = 1 + 2 * random.uniform(i);
  }
  for (Index i = 0; i < std::ssize(wanted); ++i) {
    wanted[i] = classes ? i % width : 1 + 2 * random.fork(1).uniform(i);
  }
  const auto fresh = [&] {
    auto metric = choice.make();
    metric->setup(targets);
    return metric;
  };
  Metric::Tally tally;
  for (Index first = 0; first < measured_rows; first += batch_rows) {
    const Index rows = std::min(batch_rows, measured_rows - first);
    fresh()->add({{&outputs[first * width], rows, width},
                  {&wanted[first * targets.width], rows, targets.width}},
                 tally);
  }
  return fresh()->result(tally);
}

void try_targets(ProbeReport& report, const Choice<Metric>& metric, const Targets& targets) {
  const std::string name = targets.kind == TargetKind::classes
                               ? fmt::format("{} classes", targets.class_count())
                               : fmt::format("targets of width {}", targets.width);
  try {
    const double whole = measure_in_batches(metric, targets, measured_rows);
    const double again = measure_in_batches(metric, targets, measured_rows);
    const double parts = measure_in_batches(metric, targets, 7);
    if (!std::isfinite(whole)) {
      report.findings.push_back(fmt::format("on {}, the result is {}", name, whole));
    } else if (whole != again) {
      report.findings.push_back(fmt::format("on {}, it gives {} and then {}", name, whole, again));
    } else if (!(std::abs(whole - parts) <= 1e-5 * (1 + std::abs(whole)))) {
      report.findings.push_back(
          fmt::format("on {}, it gives {} for one batch, but {} for the same rows in several", name,
                      whole, parts));
    }
    report.checked.push_back(name);
  } catch (const InputError& error) {
    report.refused.push_back(name + ": " + error.diagnostics().front().message);
  }
}

}  // namespace

ProbeReport try_contract(const Choice<Metric>& metric) {
  ProbeReport report;
  const TargetKind kind = metric.make()->needs();
  if (kind == TargetKind::classes) {
    try_targets(report, metric, {kind, 1, {"0", "1"}});
    try_targets(report, metric, {kind, 1, {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}});
  } else {
    try_targets(report, metric, {kind, 1});
    try_targets(report, metric, {kind, 3});
  }
  return report;
}

}  // namespace netkiln
