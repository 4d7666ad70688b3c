#include "engine/continuation.hpp"

#include <algorithm>

#include "support/threads.hpp"

namespace netkiln {
namespace {

/// Whoever ends a stage also does a single task that follows it. A step of one row is so short that
/// handing each of those over would take much of its time.
std::vector<Stage> with_lone_tasks_folded(std::vector<Stage> stages) {
  std::vector<Stage> folded;
  for (Stage& stage : stages) {
    if (stage.tasks == 1 && !stage.finish && !folded.empty() && !folded.back().finish) {
      folded.back().finish = [run = std::move(stage.run)] { run(0, 0); };
    } else {
      folded.push_back(std::move(stage));
    }
  }
  return folded;
}

}  // namespace

Continuation::Continuation(const Model& model, Index output, int input)
    : model_(model.for_generating(input)),
      input_(input),
      output_(model_.outputs()[output]),
      can_go_on_(std::ranges::all_of(model_.nodes(),
                                     [](const Node& node) {
                                       return !node.layer || !node.setup.is_generating ||
                                              node.layer->sees() != Sees::sequences ||
                                              (node.setup.is_causal && node.setup.kept);
                                     })),
      partition_(model_, 1, false),
      workers_(std::min(thread_count(), partition_.widest_stage())),
      workspace_(model_, partition_, 0, workers_, model_.inference_precision()),
      given_(model_.input_count()),
      runner_(build_stages(), workers_, model_.arithmetic()) {
  StageBuilder packing(model_, partition_, workspace_, profile_, nullptr);
  packing.add_packing();
  StageRunner(std::move(packing).finish(), workers_, model_.arithmetic()).run();
}

std::vector<Stage> Continuation::build_stages() {
  StageBuilder builder(model_, partition_, workspace_, profile_, nullptr);
  builder.add_shard_work(profile_.activity("the sequence", "gather"),
                         [this](RowRange rows, int /*shard*/, int worker) {
                           for (int input = 0; input < model_.input_count(); ++input) {
                             std::ranges::copy(
                                 input == input_ ? fresh_ : std::span<const float>(given_[input]),
                                 workspace_.value(input, rows, worker).data);
                           }
                         });
  builder.add_forward();
  return with_lone_tasks_folded(std::move(builder).finish());
}

void Continuation::give(int input, std::span<const float> values) {
  given_[input].assign(values.begin(), values.end());
  seen_.clear();
}

std::span<const float> Continuation::after(std::span<const float> values) {
  const Index width = model_.nodes()[input_].shape.size() / context();
  const bool goes_on = can_go_on_ && values.size() > seen_.size() &&
                       std::ranges::equal(values.first(seen_.size()), seen_);
  fresh_ = values.subspan(goes_on ? seen_.size() : 0);
  const Index steps = std::ssize(fresh_) / width;
  workspace_.begin_batch(1, 0, std::ssize(values) / width - steps);
  for (int input = 0; input < model_.input_count(); ++input) {
    const Shape& shape = model_.nodes()[input].shape;
    const Index length =
        input == input_ ? steps : std::ssize(given_[input]) * shape[0] / shape.size();
    workspace_.set_lengths(input, {&length, 1});
  }
  seen_.clear();
  runner_.run();
  seen_.assign(values.begin(), values.end());
  const Tensor outputs = workspace_.value(output_, workspace_.batch(), 0);
  return outputs.row(outputs.rows - 1);
}

}  // namespace netkiln
