#pragma once

#include "engine/stage_builder.hpp"

namespace netkiln {

/// Runs a causal model along one sequence, with layers keeping what they need of earlier steps.
class Continuation {
 public:
  /// The model has one input, and sees nothing ahead on the way to this output. It must outlive the
  /// continuation, and its weights must stay as they are.
  Continuation(const Model& model, Index output);

  /// The most steps of a sequence.
  Index context() const { return model_.nodes()[0].shape[0]; }
  /// The output at the last step of these values. Where they go on from those of the last call,
  /// only the new steps are computed. It is valid until the next call.
  std::span<const float> after(std::span<const float> values);

 private:
  std::vector<Stage> build_stages();

  const Model model_;
  int output_;
  bool can_go_on_;
  Partition partition_;
  int workers_;
  Workspace workspace_;
  Profile profile_;
  /// The values whose steps the layers have kept, of which the last are `fresh_` during a run.
  std::vector<float> seen_;
  std::span<const float> fresh_;
  StageRunner runner_;
};

}  // namespace netkiln
