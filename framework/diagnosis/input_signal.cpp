#include "diagnosis/input_signal.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "train/split_feed.hpp"

namespace netkiln {
namespace {

/// In standard errors: chance passes it about once in 5,000 times.
constexpr double clear_evidence = 3.7;

struct Correlation {
  double count = 0;
  std::array<double, 2> means = {};
  std::array<double, 2> spreads = {};
  double product = 0;

  void add(double x, double y) {
    const std::array gaps{x - means[0], y - means[1]};
    ++count;
    means = {means[0] + gaps[0] / count, means[1] + gaps[1] / count};
    spreads = {spreads[0] + gaps[0] * (x - means[0]), spreads[1] + gaps[1] * (y - means[1])};
    product += gaps[0] * (y - means[1]);
  }

  /// In standard errors.
  double evidence() const {
    const double spread = spreads[0] * spreads[1];
    return spread > 0 ? product / std::sqrt(spread) * std::sqrt(count) : 0;
  }
};

/// One number for each row: its first target, or a picture's middle one. For classes it is whether
/// that is the commonest class.
std::vector<double> target_of_each_row(const Network& network, Index head, const Split& rows) {
  const Shape& shape = network.heads[head].target.shape;
  const Index chosen = shape.is_image() ? (shape[0] / 2 * shape[1] + shape[1] / 2) * shape[2] : 0;
  SplitFeed feed(network, 1);
  std::vector<double> values;
  for (Index row = 0; row < rows.rows(); ++row) {
    feed.choose(rows, {&row, 1}, true);
    values.push_back(feed.targets(head).values[chosen]);
  }
  if (network.heads[head].meaning == Head::Meaning::classes) {
    std::map<double, Index> counts{{0, 0}};
    for (const double value : values) {
      counts[std::isnan(value) ? 0 : value] += std::isnan(value) ? 0 : 1;
    }
    const double commonest =
        std::ranges::max_element(counts, {}, &std::pair<const double, Index>::second)->first;
    for (double& value : values) {
      value = std::isnan(value) ? value : (value == commonest ? 1 : 0);
    }
  }
  return values;
}

/// Calls `use(row, values)` with each row's inputs and then their squares.
template <class Use>
void visit_inputs(const Network& network, const Split& rows, const Use& use) {
  std::vector<float> values;
  for (Index row = 0; row < rows.rows(); ++row) {
    values.clear();
    for (Index input = 0; input < std::ssize(network.encoding.inputs); ++input) {
      const Index width = network.encoding.inputs[input].shape().size();
      values.resize(values.size() + width);
      rows.gather_input(input, {&row, 1}, {&values[values.size() - width], 1, width});
    }
    for (std::size_t i = 0, count = values.size(); i < count; ++i) {
      values[i] = std::isfinite(values[i] * values[i]) ? values[i] : 0;
      values.push_back(values[i] * values[i]);
    }
    use(row, values);
  }
}

/// Equal values share their mean rank. A few far values then cannot pass for evidence.
std::vector<double> ranks_of(const std::vector<double>& values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  ranks.reserve(values.size());
  for (const double value : values) {
    const auto equal = std::ranges::equal_range(sorted, value);
    ranks.push_back(
        static_cast<double>((equal.begin() - sorted.begin()) + (equal.end() - sorted.begin())) / 2);
  }
  return ranks;
}

}  // namespace

bool inputs_tell_target(const Network& network, Index head, const Split& rows) {
  const std::vector<double> targets = target_of_each_row(network, head, rows);
  const Random random(0, "halves");
  std::array<std::vector<Correlation>, 2> halves;
  visit_inputs(network, rows, [&](Index row, const std::vector<float>& values) {
    halves[0].resize(values.size());
    halves[1].resize(values.size());
    std::vector<Correlation>& own = halves.at(random.below(2, row));
    for (std::size_t i = 0; i < values.size() && !std::isnan(targets[row]); ++i) {
      own[i].add(values[i], targets[row]);
    }
  });
  // The cube lets a few telling inputs outweigh many that tell nothing.
  std::array<std::vector<double>, 2> weights;
  for (const int half : {0, 1}) {
    for (const Correlation& input : halves.at(half)) {
      const double evidence = input.evidence();
      weights.at(half).push_back(
          evidence == 0 ? 0 : evidence * evidence * evidence / std::sqrt(input.spreads[0]));
    }
  }
  std::array<std::vector<double>, 2> scores;
  std::array<std::vector<double>, 2> truths;
  visit_inputs(network, rows, [&](Index row, const std::vector<float>& values) {
    if (const Index half = random.below(2, row); !std::isnan(targets[row])) {
      scores.at(half).push_back(
          std::inner_product(values.begin(), values.end(), weights.at(1 - half).begin(), 0.0));
      truths.at(half).push_back(targets[row]);
    }
  });
  return std::ranges::any_of(std::array{0, 1}, [&](int half) {
    const std::vector<double> by_score = ranks_of(scores.at(half));
    const std::vector<double> by_truth = ranks_of(truths.at(half));
    Correlation agreement;
    for (std::size_t i = 0; i < by_score.size(); ++i) {
      agreement.add(by_score[i], by_truth[i]);
    }
    return agreement.evidence() > clear_evidence;
  });
}

}  // namespace netkiln
