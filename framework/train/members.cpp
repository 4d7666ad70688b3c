#include "train/members.hpp"

#include <algorithm>
#include <netkiln/layout.hpp>
#include <netkiln/vector_math.hpp>
#include <numeric>

namespace netkiln {
namespace {

/// `values` has a row for each member of each row of `means`.
void mean_of_members(ConstTensor values, Tensor means) {
  const Index members = values.rows / std::max<Index>(means.rows, 1);
  std::ranges::fill(means.all(), 0.0F);
  for (Index row = 0; row < values.rows; ++row) {
    float* total = &means(row / members, 0);
    for (Index i = 0; i < values.width; ++i) {
      total[i] += values(row, i);
    }
  }
  for_each_index(means.size(), [=](Index i) { means[i] /= static_cast<float>(members); });
}

float log_of_probability(float value) { return portable::log(std::max(value, least_probability)); }

void average_softmax(ConstTensor scores, Tensor each, Tensor means) {
  for (Index row = 0; row < scores.rows; ++row) {
    const float highest = *std::ranges::max_element(scores.row(row));
    std::ranges::transform(scores.row(row), &each(row, 0), [=](float x) { return x - highest; });
  }
  for_each_index(each.size(), [each](Index i) { each[i] = vector_exp(each[i]); });
  for (Index row = 0; row < each.rows; ++row) {
    const std::span<float> values = each.row(row);
    const float sum = std::accumulate(values.begin(), values.end(), 0.0F);
    std::ranges::for_each(values, [sum](float& value) { value /= sum; });
  }
  mean_of_members(each, means);
  for_each_index(means.size(), [means](Index i) { means[i] = log_of_probability(means[i]); });
}

/// The chance of no is not taken from that of yes, which would round it away.
void average_sigmoid(ConstTensor scores, Tensor each, Tensor means) {
  thread_local std::vector<float> against;
  against.resize(means.size());
  const Tensor noes{against.data(), means.rows, means.width};
  for (const float sign : {1.0F, -1.0F}) {
    for_each_index(each.size(), [=](Index i) { each[i] = portable::sigmoid(sign * scores[i]); });
    mean_of_members(each, sign > 0 ? means : noes);
  }
  for_each_index(means.size(), [=](Index i) {
    means[i] = log_of_probability(means[i]) - log_of_probability(noes[i]);
  });
}

}  // namespace

ConstTensor average_members(const Head& head, ConstTensor outputs, std::vector<float>& room) {
  const ConstTensor scores = with_width(outputs, head.needed);
  room.resize(outputs.rows * head.needed + scores.size());
  const Tensor means{room.data(), outputs.rows, head.needed};
  const Tensor each{room.data() + means.size(), scores.rows, scores.width};
  if (head.loss->applies() == "softmax") {
    average_softmax(scores, each, means);
  } else if (head.loss->applies() == "sigmoid") {
    average_sigmoid(scores, each, means);
  } else {
    mean_of_members(scores, means);
  }
  return means;
}

double score_members(const Head& head, const LossPass& rows, bool has_gaps) {
  thread_local std::vector<float> room;
  const ConstTensor average = average_members(head, rows.outputs, room);
  const double loss = head.score(
      {average, rows.targets, {rows.gradient.data, average.rows, average.width}}, has_gaps);

  room.resize(rows.targets.size() * head.members);
  const Tensor targets{room.data(), rows.targets.rows * head.members, rows.targets.width};
  for (Index row = 0; row < targets.rows; ++row) {
    std::ranges::copy(rows.targets.row(row / head.members), &targets(row, 0));
  }
  head.score(
      {with_width(rows.outputs, head.needed), targets, with_width(rows.gradient, head.needed),
       rows.scale / static_cast<float>(head.members)},
      has_gaps);
  return loss;
}

}  // namespace netkiln
