#include "diagnosis/input_signal.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>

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

/// Each class becomes whether it is the commonest.
void mark_commonest(std::vector<double>& classes) {
  std::map<double, Index> counts{{0, 0}};
  for (const double value : classes) {
    counts[std::isnan(value) ? 0 : value] += std::isnan(value) ? 0 : 1;
  }
  const double commonest =
      std::ranges::max_element(counts, {}, &std::pair<const double, Index>::second)->first;
  for (double& value : classes) {
    value = std::isnan(value) ? value : (value == commonest ? 1 : 0);
  }
}

/// `count` numbers for each row: its first targets, or a picture's middle one.
std::vector<double> targets_of_rows(const Network& network, Index head, const Split& rows,
                                    Index count) {
  const Shape& shape = network.heads[head].target.shape;
  const Index chosen = shape.is_image() ? (shape[0] / 2 * shape[1] + shape[1] / 2) * shape[2] : 0;
  SplitFeed feed(network, 1);
  std::vector<double> values;
  for (Index row = 0; row < rows.rows(); ++row) {
    feed.choose(rows, {&row, 1}, true);
    std::copy_n(&feed.targets(head).values[chosen], count, std::back_inserter(values));
  }
  if (network.heads[head].meaning == Head::Meaning::classes) {
    mark_commonest(values);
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
    const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), value);
    ranks.push_back(static_cast<double>((first - sorted.begin()) + (end - sorted.begin())) / 2);
  }
  return ranks;
}

/// For each half of the rows, their targets and the scores that the other half gives them.
class Agreement {
 public:
  void add(Index half, double score, double truth) {
    scores_.at(half).push_back(score);
    truths_.at(half).push_back(truth);
  }

  bool is_clear() const {
    return std::ranges::any_of(std::array{0, 1}, [this](int half) {
      const std::vector<double> by_score = ranks_of(scores_.at(half));
      const std::vector<double> by_truth = ranks_of(truths_.at(half));
      Correlation correlation;
      for (std::size_t i = 0; i < by_score.size(); ++i) {
        correlation.add(by_score[i], by_truth[i]);
      }
      return correlation.evidence() > clear_evidence;
    });
  }

 private:
  std::array<std::vector<double>, 2> scores_;
  std::array<std::vector<double>, 2> truths_;
};

bool numbers_tell_target(const Network& network, Index head, const Split& rows) {
  const std::vector<double> targets = targets_of_rows(network, head, rows, 1);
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
  Agreement agreement;
  visit_inputs(network, rows, [&](Index row, const std::vector<float>& values) {
    if (const Index half = random.below(2, row); !std::isnan(targets[row])) {
      agreement.add(
          half, std::inner_product(values.begin(), values.end(), weights.at(1 - half).begin(), 0.0),
          targets[row]);
    }
  });
  return agreement.is_clear();
}

/// A token's number says nothing, so each gets the mean target that it has in the other half. Where
/// every token has a target of its own, it is judged by that, and otherwise by its row's.
bool tokens_tell_target(const Network& network, Index head, const Split& rows, Index input) {
  const InputEncoding& encoding = network.encoding.inputs[input];
  const Index width = encoding.shape().size();
  const Index own_tokens = network.heads[head].target.shape == encoding.shape() ? 1 : width;
  const std::vector<double> targets = targets_of_rows(network, head, rows, width / own_tokens);
  const Random random(0, "halves");
  const auto visit = [&](const auto& use) {
    std::vector<float> tokens(width);
    for (Index row = 0; row < rows.rows(); ++row) {
      rows.gather_input(input, {&row, 1}, {tokens.data(), 1, width});
      for (Index first = 0; first < width; first += own_tokens) {
        if (const double target = targets[(row * width + first) / own_tokens];
            !std::isnan(target)) {
          use(random.below(2, row), std::span(tokens).subspan(first, own_tokens), target);
        }
      }
    }
  };
  struct Mean {
    double sum = 0;
    double count = 0;
  };
  std::array<Mean, 2> overall;
  std::array<std::map<float, Mean>, 2> by_token;
  visit([&](Index half, std::span<const float> tokens, double target) {
    overall.at(half) = {overall.at(half).sum + target, overall.at(half).count + 1};
    for (const float token : std::set(tokens.begin(), tokens.end())) {
      Mean& mean = by_token.at(half)[token];
      mean = {mean.sum + target, mean.count + 1};
    }
  });
  Agreement agreement;
  visit([&](Index half, std::span<const float> tokens, double target) {
    const double usual = overall.at(1 - half).sum / std::max(overall.at(1 - half).count, 1.0);
    double score = 0;
    for (const float token : std::set(tokens.begin(), tokens.end())) {
      const Mean& mean = by_token.at(1 - half)[token];
      score += (mean.sum - usual * mean.count) / (mean.count + 1);
    }
    agreement.add(half, score, target);
  });
  return agreement.is_clear();
}

}  // namespace

bool inputs_tell_target(const Network& network, Index head, const Split& rows) {
  for (Index input = 0; input < std::ssize(network.encoding.inputs); ++input) {
    if (network.encoding.inputs[input].vocabulary() > 0 &&
        tokens_tell_target(network, head, rows, input)) {
      return true;
    }
  }
  // A window holds its own next tokens, which the model may not look at.
  return network.heads[head].target.shifts.empty() && numbers_tell_target(network, head, rows);
}

}  // namespace netkiln
