#include <fmt/format.h>

#include <cstring>

#include "loader/contracts/contracts.hpp"

namespace netkiln {
namespace {

/// By their bits, since a missing value is NaN.
template <class T>
bool same_bytes(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() &&
         (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

void try_examples(ProbeReport& report, const std::string& name, const Examples& rows,
                  const Examples& again) {
  const auto inputs = std::ssize(rows.inputs) + std::ssize(rows.bytes);
  if (inputs == 0 && rows.targets.empty()) {
    return;
  }
  if (inputs != rows.rows() * rows.shape.size() ||
      std::ssize(rows.targets) != rows.rows() * rows.target_width) {
    report.findings.push_back(
        fmt::format("{} has {} input values in rows of {}, but {} target values in rows of {}",
                    name, inputs, rows.shape.text(), rows.targets.size(), rows.target_width));
  }
  if (!same_bytes(rows.inputs, again.inputs) || !same_bytes(rows.bytes, again.bytes) ||
      !same_bytes(rows.targets, again.targets) || rows.labels != again.labels ||
      rows.ids != again.ids || rows.groups != again.groups) {
    report.findings.push_back(name + " has other rows when it is loaded again");
  }
  report.checked.push_back(fmt::format("{} {} rows of {}", rows.rows(), name, rows.shape.text()));
}

}  // namespace

ProbeReport try_contract(const Choice<Dataset>& dataset) {
  const DataRequest request{[](Index) { return TargetKind::numbers; }};
  const Data data = dataset.make()->load(request);
  const Data again = dataset.make()->load(request);
  ProbeReport report;
  try_examples(report, "train", data.train, again.train);
  if (report.checked.empty()) {
    report.findings.emplace_back("it has no training rows");
  }
  try_examples(report, "validation", data.validation, again.validation);
  try_examples(report, "test", data.test, again.test);
  return report;
}

}  // namespace netkiln
