#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "loader/contracts/contracts.hpp"

namespace netkiln {
namespace {

bool are_same_columns(const Column& one, const Column& other, Index rows) {
  const Index width = one.shape.size();
  for (Index at = 0; at < rows * width && one.shape == other.shape; ++at) {
    const double first = one.cells.at(at / width, at % width);
    const double second = other.cells.at(at / width, at % width);
    if (first != second && !(std::isnan(first) && std::isnan(second))) {
      return false;
    }
  }
  return one.shape == other.shape && one.texts == other.texts;
}

void try_rows(ProbeReport& report, const std::string& name, const RawRows& rows,
              const RawRows& again) {
  if (rows.count == 0) {
    return;
  }
  const auto are_same = [&rows](const Column& one, const Column& other) {
    return are_same_columns(one, other, rows.count);
  };
  if (rows.count != again.count || !std::ranges::equal(rows.columns, again.columns, are_same)) {
    report.findings.push_back(name + " has other rows when it is loaded again");
  }
  const std::vector<const Column*> inputs = rows.with(Column::Role::input);
  const Shape shape = inputs.size() == 1 ? inputs[0]->shape : Shape{std::ssize(inputs)};
  report.checked.push_back(fmt::format("{} {} rows of {}", rows.count, name, shape.text()));
}

}  // namespace

ProbeReport try_contract(const Choice<Dataset>& dataset) {
  const RawData data = dataset.make()->open({});
  const RawData again = dataset.make()->open({});
  ProbeReport report;
  try_rows(report, "train", data.train, again.train);
  if (report.checked.empty()) {
    report.findings.emplace_back("it has no training rows");
  }
  try_rows(report, "validation", data.validation, again.validation);
  try_rows(report, "test", data.test, again.test);
  return report;
}

}  // namespace netkiln
