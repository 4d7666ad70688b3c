#include "train/head_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "data/statistics.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// The size of the largest value among the first rows' targets, as the loss sees it.
float largest_target(const Head& head, Index number, const Split& split) {
  constexpr Index most_rows = 200;
  std::vector<float> values(head.target_width());
  float largest = 0;
  for (Index row = 0; row < std::min(split.rows(), most_rows); ++row) {
    split.gather_target(number, {&row, 1}, {values.data(), 1, head.target_width()});
    for (const float value : values) {
      largest = std::fmax(largest, std::abs(value));
    }
  }
  return largest;
}

void check_head(Setup& setup, Index number) {
  constexpr double usual_target = 30;
  const Head& head = setup.network.heads[number];
  const Place place = setup.experiment.head_place(head.name(), "target");
  if (!has_some_target(head, number, setup.data.train())) {
    throw InputError(
        fmt::format("no training row has the target of the head {}", in_quotes(head.name())),
        "check that column, hold out other rows, or remove the head", place);
  }
  if (setup.network.heads.size() == 1 || head.meaning != Head::Meaning::numbers ||
      head.target.columns.empty() || !head.target.scale.empty()) {
    return;
  }
  if (const float largest = largest_target(head, number, setup.data.train());
      largest * std::sqrt(head.weight) > usual_target) {
    setup.warn(
        fmt::format("the targets of the head {} reach {:g}, so its loss may drown the others",
                    in_quotes(head.name()), largest),
        "set 'preprocess: {standardize_targets: true}', or lower its weight", place);
  }
}

void caution_on_unread_inputs(Setup& setup) {
  const Network& network = setup.network;
  const std::vector<bool> is_read = network.inputs_behind(all_rows(std::ssize(network.heads)));
  for (std::size_t input = 0; input < is_read.size(); ++input) {
    const std::string& name = network.encoding.inputs[input].name;
    if (!is_read[input] && !network.batch &&
        std::ranges::count(network.encoding.targets, name, &TargetEncoding::input) == 0) {
      setup.warn(fmt::format("no layer or head reads the input {}", in_quotes(name)),
                 "name it in a layer's 'inputs', or leave it out of the dataset",
                 setup.experiment.place("model.layers"));
    }
  }
}

}  // namespace

bool has_some_target(const Head& head, Index number, const Split& split) {
  if (head.target.is_penalty() || !split.has_gaps(number)) {
    return true;
  }
  std::vector<float> values(head.target_width());
  const Tensor target{values.data(), 1, head.target_width()};
  for (Index row = 0; row < split.rows(); ++row) {
    split.gather_target(number, {&row, 1}, target);
    for (Index at = 0; at < target.width; at += target.width / head.positions()) {
      if (!std::isnan(target[at])) {
        return true;
      }
    }
  }
  return false;
}

void check_heads(Setup& setup) {
  const std::vector<Head>& heads = setup.network.heads;
  if (std::ranges::count(heads, 0.0, &Head::weight) == std::ssize(heads)) {
    throw InputError("every head has the weight 0, so nothing would be learned",
                     "give one a weight above 0",
                     setup.experiment.head_place(heads[0].name(), "weight"));
  }
  for (Index number = 0; number < std::ssize(heads); ++number) {
    check_head(setup, number);
  }
  caution_on_unread_inputs(setup);
}

}  // namespace netkiln
