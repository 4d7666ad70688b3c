#pragma once

#include "engine/stage_builder.hpp"

namespace netkiln {

/// Runs a causal model along one sequence, with layers keeping what they need of earlier steps.
class Continuation {
 public:
  /// The sequence is this input of the model, which sees nothing ahead in it on the way to this
  /// output. The model must outlive the continuation, and its weights must stay as they are.
  Continuation(const Model& model, Index output, int input = 0);

  /// Sets another input, such as an encoder's prompt, and begins a new sequence.
  void give(int input, std::span<const float> values);

  int input() const { return input_; }
  /// The most steps of a sequence.
  Index context() const { return model_.nodes()[input_].shape[0]; }
  /// The output at the last step of these values. Where they go on from those of the last call,
  /// only the new steps are computed. It is valid until the next call.
  std::span<const float> after(std::span<const float> values);

 private:
  std::vector<Stage> build_stages();

  const Model model_;
  int input_;
  int output_;
  bool can_go_on_;
  Partition partition_;
  int workers_;
  Workspace workspace_;
  Profile profile_;
  /// The values whose steps the layers have kept, of which the last are `fresh_` during a run.
  std::vector<float> seen_;
  std::span<const float> fresh_;
  /// For each of the other inputs.
  std::vector<std::vector<float>> given_;
  StageRunner runner_;
};

}  // namespace netkiln
