#include "train/meter.hpp"

namespace netkiln {

std::vector<double> saved_list(const Counters& counters, const std::string& name) {
  const auto found = counters.lists.find(name);
  return found == counters.lists.end() ? std::vector<double>{} : found->second;
}

Meter::Meter(const Network& network) : network_(network), tallies_(network.metrics.size()) {}

ConstTensor Meter::in_own_units(ConstTensor values, std::vector<float>& storage) const {
  const Encoding& encoding = network_.encoding;
  if (encoding.target_scale.empty() || values.empty()) {
    return values;
  }
  storage.resize(values.size());
  const Tensor result{storage.data(), values.rows, values.width};
  for (Index row = 0; row < values.rows; ++row) {
    for (Index column = 0; column < values.width; ++column) {
      result(row, column) = static_cast<float>(values(row, column) * encoding.target_scale[column] +
                                               encoding.target_offset[column]);
    }
  }
  return result;
}

Predictions Meter::interpret(ConstTensor outputs, ConstTensor targets) {
  if (network_.encoding.targets.kind == TargetKind::numbers) {
    return {in_own_units(outputs, outputs_), in_own_units(targets, targets_)};
  }
  if (outputs.width > 1) {
    return {outputs, targets};
  }
  outputs_.resize(2 * outputs.rows);
  for (Index row = 0; row < outputs.rows; ++row) {
    outputs_[2 * row + 1] = outputs[row];
  }
  return {{outputs_.data(), outputs.rows, 2}, targets};
}

void Meter::add(const BatchLoss& loss, const Predictions& predictions) {
  rows_ += predictions.rows();
  loss_.sum += loss.sum;
  loss_.weight += loss.weight;
  for (std::size_t i = 0; i < tallies_.size(); ++i) {
    network_.metrics[i].metric->add(predictions, tallies_[i]);
  }
}

Measurement Meter::take() {
  Measurement measurement{rows_, {{"loss", loss_.weight > 0 ? loss_.sum / loss_.weight : 0}}};
  for (std::size_t i = 0; i < tallies_.size(); ++i) {
    measurement.values.emplace_back(network_.metrics[i].name,
                                    network_.metrics[i].metric->result(tallies_[i]));
    tallies_[i].clear();
  }
  rows_ = 0;
  loss_ = {};
  return measurement;
}

void Meter::save(Counters& counters) const {
  counters.lists["loss"] = {static_cast<double>(rows_), loss_.sum, loss_.weight};
  for (std::size_t i = 0; i < tallies_.size(); ++i) {
    counters.lists["metric/" + network_.metrics[i].name] = tallies_[i];
  }
}

void Meter::restore(const Counters& counters) {
  const std::vector<double> loss = saved_list(counters, "loss");
  rows_ = static_cast<Index>(loss.at(0));
  loss_ = {loss.at(1), loss.at(2)};
  for (std::size_t i = 0; i < tallies_.size(); ++i) {
    tallies_[i] = saved_list(counters, "metric/" + network_.metrics[i].name);
  }
}

}  // namespace netkiln
