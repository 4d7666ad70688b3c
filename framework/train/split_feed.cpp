#include "train/split_feed.hpp"

#include <algorithm>

#include "train/frozen_body.hpp"
#include "train/staged_batch.hpp"

namespace netkiln {
namespace {

/// Sums `term(first, count)` times their weight over the stretches of rows that weigh the same.
template <class Term>
double sum_by_weight(const SplitFeed::BatchTargets& targets, Index first, Index count,
                     const Term& term) {
  double sum = 0;
  for (const Index end = first + count; first < end; first += count) {
    count = targets.row_weights.empty() ? end - first : 1;
    while (first + count < end && targets.row_weight(first + count) == targets.row_weight(first)) {
      ++count;
    }
    sum += targets.row_weight(first) * term(first, count);
  }
  return sum;
}

}  // namespace

double SplitFeed::BatchTargets::score(const Head& head, Index first_row, ConstTensor outputs,
                                      Tensor gradient, float scale,
                                      decltype(&Head::score) method) const {
  return sum_by_weight(*this, first_row, outputs.rows, [&](Index first, Index count) {
    const LossPass rows{outputs.slice(first - first_row, count), values.slice(first, count),
                        gradient.slice(first - first_row, count), scale * row_weight(first)};
    return shares.empty() ? (head.*method)(rows, has_gaps)
                          : score_shares(head, rows, shares.slice(first, count));
  });
}

double SplitFeed::BatchTargets::score_positions(const Head& head, Index first, ConstTensor scores,
                                                Tensor gradient, float scale) const {
  const float share = row_weight(first / head.positions());
  return share *
         head.loss->evaluate({scores, {&values[first], scores.rows, 1}, gradient, scale * share});
}

SplitFeed::SplitFeed(const Network& network, Index batch_rows, const Augmenter* augmenter)
    : network_(network),
      augmenter_(augmenter),
      lengths_(network.sources.size()),
      targets_(network.heads.size()),
      batch_rows_(batch_rows) {
  for (const InputEncoding& input : network.encoding.inputs) {
    widths_.push_back(input.shape().size());
  }
  for (const Head& head : network.heads) {
    storage_.emplace_back(batch_rows * head.target_width());
    head_weights_.push_back(head.weight);
  }
}

void SplitFeed::set_progress(double progress) {
  progress_ = progress;
  for (std::size_t head = 0; head < head_weights_.size(); ++head) {
    if (const auto& schedule = network_.heads[head].scheduled_weight) {
      head_weights_[head] = schedule(progress);
    }
  }
}

void SplitFeed::choose(const Split& split, std::span<const Index> rows, bool with_targets,
                       Index step, bool is_staged) {
  split_ = &split;
  rows_ = rows;
  step_ = step;
  row_weights_.resize(with_targets && split.has_weights() ? rows.size() : 0);
  if (!row_weights_.empty()) {
    split.gather_weights(rows, row_weights_);
  }
  for (std::size_t input = 0; input < lengths_.size(); ++input) {
    if (network_.model.nodes()[input].lengths != even_rows) {
      lengths_[input].resize(rows.size());
      split.gather_lengths(network_.sources[input].input, rows, lengths_[input]);
    }
  }
  for (Index number = 0; number < std::ssize(targets_); ++number) {
    const Head& head = network_.heads[number];
    const bool is_gathered = with_targets && head.meaning != Head::Meaning::values;
    const Tensor values{is_gathered ? storage_[number].data() : nullptr, std::ssize(rows),
                        head.target_width()};
    const bool is_field = !head.target.field.empty();
    bool has_gaps = is_gathered && (is_field || split.has_gaps(number));
    if (is_gathered && is_field) {
      std::ranges::fill(values.all(), NAN);
    } else if (is_gathered) {
      split.gather_target(number, rows, values);
    }
    if (is_gathered && augmenter_ != nullptr && augmenter_->changes_target(number)) {
      augmenter_->change_target(number, step, values);
      has_gaps = true;
    }
    targets_[number] = {values, has_gaps, 0, row_weights_};
    if (split.has_scales() && !head.target.columns.empty()) {
      scales_.resize(targets_.size());
      scales_[number].resize(rows.size() * head.target.targets.width);
      const Rows<RowScale> scales{scales_[number].data(), values.rows, head.target.targets.width};
      split.gather_scales(number, rows, scales);
      targets_[number].scales = scales;
    }
  }
  is_staged_ = is_staged && with_targets && network_.batch &&
               (augmenter_ != nullptr || network_.batch->makes_fields());
  if (is_staged_) {
    run_batch_stage();
  }
  for (Index number = 0; number < std::ssize(targets_) && with_targets; ++number) {
    BatchTargets& targets = targets_[number];
    const Head& head = network_.heads[number];
    const Tensor values{storage_[number].data(), std::ssize(rows), head.target_width()};
    if (is_staged_ && staged_->take_targets(number, values, targets.shares)) {
      targets.has_gaps = true;
    }
    if (const int lengths = network_.model.output(number).lengths;
        head.meaning != Head::Meaning::values && lengths != even_rows) {
      blank_padding(network_.model.lengths()[lengths], values);
      targets.has_gaps = true;
    }
    targets.weight = sum_by_weight(targets, 0, values.rows, [&](Index first, Index count) {
      return targets.shares.empty()
                 ? head.total_weight(targets.values.slice(first, count), targets.has_gaps)
                 : weight_of_shares(head, targets.values.slice(first, count),
                                    targets.shares.slice(first, count));
    });
  }
}

void SplitFeed::run_batch_stage() {
  if (!staged_) {
    staged_ = std::make_shared<StagedBatch>(
        network_, augmenter_ != nullptr ? BatchStage::Mode::training : BatchStage::Mode::evaluation,
        batch_rows_);
  }
  std::vector<ConstTensor> targets(targets_.size());
  std::ranges::transform(targets_, targets.begin(), &BatchTargets::values);
  staged_->run({std::ssize(rows_), std::bind_front(&SplitFeed::gather_data, this), lengths_,
                std::move(targets)},
               step_, progress_);
}

void SplitFeed::blank_padding(const Lengths& lengths, Tensor targets) const {
  for (Index row = 0; row < targets.rows; ++row) {
    const Index steps = lengths.by_input_length.at(lengths_[lengths.input][row]);
    std::ranges::fill(targets.row(row).subspan(steps * (targets.width / lengths.most())), NAN);
  }
}

std::span<const Index> SplitFeed::lengths(int input) const {
  return lengths_[network_.model.lengths()[network_.model.nodes()[input].lengths].input];
}

void SplitFeed::gather(int input, Index first_row, Tensor values) const {
  if (const ConstTensor staged = is_staged_ ? staged_->input(input) : ConstTensor();
      !staged.empty()) {
    std::ranges::copy(staged.slice(first_row, values.rows).all(), values.data);
  } else if (input >= std::ssize(network_.sources)) {
    std::ranges::fill(values.all(),
                      network_.batch->default_of(network_.model.nodes()[input].name).value_or(0));
  } else {
    gather_data(input, first_row, values);
  }
}

void SplitFeed::gather_data(int input, Index first_row, Tensor values) const {
  const auto& [source, first, body] = network_.sources[input];
  if (body) {
    body->gather(*split_, rows_.subspan(first_row, values.rows), values);
    return;
  }
  Tensor whole = values;
  if (widths_[source] != values.width) {
    thread_local std::vector<float> rows;
    rows.resize(values.rows * widths_[source]);
    whole = {rows.data(), values.rows, widths_[source]};
  }
  split_->gather_input(source, rows_.subspan(first_row, values.rows), whole);
  if (augmenter_ != nullptr) {
    augmenter_->change_input(source, step_, first_row, whole);
  }
  for (Index row = 0; row < values.rows && whole.data != values.data; ++row) {
    std::copy_n(&whole(row, first), values.width, &values(row, 0));
  }
}

float SplitFeed::scale_of(int output) const {
  const double weight = targets_[output].weight;
  return weight > 0 ? static_cast<float>(head_weights_[output] / weight) : 0;
}

double SplitFeed::score(int output, Index first_row, ConstTensor values, Tensor gradient) const {
  return targets_[output].score(network_.heads[output], first_row, values, gradient,
                                scale_of(output), &Head::score_computed);
}

double SplitFeed::score_positions(int output, Index first_position, ConstTensor values,
                                  Tensor gradient) const {
  return targets_[output].score_positions(network_.heads[output], first_position, values, gradient,
                                          scale_of(output));
}

}  // namespace netkiln
