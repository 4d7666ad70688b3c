#include "train/staged_batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "formula/language/progress.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

void require_index(float value, Index count, const std::string& name, const char* remedy) {
  if (!(value >= 0 && value < static_cast<float>(count) && value == std::floor(value))) {
    throw InputError(
        fmt::format("the batch stage gives {} the value {}, but it must be a whole number from 0 "
                    "to {}",
                    in_quotes(name), value, count - 1),
        remedy);
  }
}

/// The class with the largest share, or NaN if none has one.
float likeliest_of_shares(std::span<const float> shares) {
  const float total = std::accumulate(shares.begin(), shares.end(), 0.0F);
  if (std::isnan(total) || total == 0) {
    return NAN;
  }
  if (const float least = std::ranges::min(shares); least < -1e-6F || total > 1.001F) {
    throw InputError("the batch stage gives soft labels that " +
                         (least < -1e-6F ? fmt::format("go down to {:g}", least)
                                         : fmt::format("sum to {:g}", total)),
                     "return probabilities, as softmax makes them of scores");
  }
  return static_cast<float>(std::ranges::max_element(shares) - shares.begin());
}

/// Calls `use(position, label, share)` for each class that has a share, where a position has a
/// target.
template <class Use>
void for_each_share(const Head& head, ConstTensor targets, ConstTensor shares, const Use& use) {
  const Index classes = head.target.targets.class_count();
  for (Index at = 0; at < shares.size(); ++at) {
    if (shares[at] > 0 && !std::isnan(targets[at / classes])) {
      const auto label = static_cast<float>(at % classes);
      use(at / classes, ConstTensor{&label, 1, 1}, shares[at]);
    }
  }
}

}  // namespace

StagedBatch::StagedBatch(const Network& network, BatchStage::Mode mode, Index batch_rows)
    : network_(network),
      model_(network.batch->model(mode)),
      plan_(model_, batch_rows, network.seed) {
  if (mode == BatchStage::Mode::training) {
    progress_ = model_.find_tensor(formula::progress_name);
  }
  for (int input = 0; input < network.model.input_count(); ++input) {
    results_.push_back(network.batch->result_named(network.model.nodes()[input].name));
  }
}

void StagedBatch::gather(int input, Index first_row, Tensor values) const {
  if (const Index target = input - std::ssize(network_.sources); target >= 0) {
    const ConstTensor all = given_->targets[network_.batch->targets_read()[target]];
    std::ranges::copy(all.slice(first_row, values.rows).all(), values.data);
  } else {
    given_->gather(input, first_row, values);
  }
}

void StagedBatch::run(const Given& given, Index step, double progress) {
  given_ = &given;
  std::ranges::fill(progress_, static_cast<float>(progress));
  plan_.run({.rows = given.rows,
             .feed = *this,
             .is_scored = false,
             .step = step,
             .has_same_weights = true});
  for (int input = 0; input < std::ssize(results_); ++input) {
    if (results_[input] >= 0 && network_.model.nodes()[input].vocabulary > 0) {
      require_indices(input);
    }
  }
}

void StagedBatch::require_indices(int input) const {
  const Node& node = network_.model.nodes()[input];
  const ConstTensor values = plan_.output(results_[input]);
  const Sequences sequences = plan_.output_sequences(results_[input]);
  for (Index row = 0; row < values.rows; ++row) {
    for (const float value :
         values.row(row).first(values.width / sequences.most * sequences.length(row))) {
      require_index(value, node.vocabulary, node.name,
                    "correct the formula, or raise 'count' in the embedding");
    }
  }
}

ConstTensor StagedBatch::input(int number) const {
  return results_[number] < 0 ? ConstTensor() : plan_.output(results_[number]);
}

bool StagedBatch::take_targets(Index head, Tensor values, ConstTensor& shares) const {
  const Head& own = network_.heads[head];
  const Index result = network_.batch->result_for(own, head);
  if (result < 0) {
    return false;
  }
  const ConstTensor given = plan_.output(result);
  const Index classes = own.target.targets.class_count();
  if (given.width != values.width) {
    shares = given;
    for (Index at = 0; at < values.size(); ++at) {
      values[at] = likeliest_of_shares(given.all().subspan(at * classes, classes));
    }
    return true;
  }
  std::ranges::copy(given.all(), values.data);
  for (float& label : own.meaning == Head::Meaning::classes ? values.all() : std::span<float>()) {
    // PyTorch's `ignore_index`.
    label = label == -100 ? NAN : label;
    if (!std::isnan(label)) {
      require_index(label, classes, own.target.field.empty() ? "target" : own.target.field,
                    "correct the formula; nan is a target that is missing");
    }
  }
  return true;
}

double weight_of_shares(const Head& head, ConstTensor targets, ConstTensor shares) {
  double total = 0;
  for_each_share(head, targets, shares, [&](Index /*position*/, ConstTensor label, float share) {
    total += share * head.loss->weight(label);
  });
  return total;
}

double score_shares(const Head& head, const LossPass& rows, ConstTensor shares) {
  const Index width = rows.outputs.width / head.positions();
  thread_local std::vector<float> part;
  part.resize(width);
  std::ranges::fill(rows.gradient.all(), 0.0F);
  double sum = 0;
  for_each_share(head, rows.targets, shares, [&](Index position, ConstTensor label, float share) {
    const LossPass one{{&rows.outputs[position * width], 1, width},
                       label,
                       {part.data(), 1, width},
                       rows.scale * share};
    sum += share * (head.members > 0 ? head.score_computed(one, false) : head.loss->evaluate(one));
    for (Index i = 0; i < width; ++i) {
      rows.gradient[position * width + i] += part[i];
    }
  });
  return sum;
}

}  // namespace netkiln
