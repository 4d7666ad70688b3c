#pragma once

#include "train/network.hpp"

namespace netkiln {

/// Applies `training.augment` to every input that is a picture, or else to every input of
/// quantities. A target that is a picture is moved with them, but gets no noise. It also hides some
/// of an embedded column's values, so that "unknown" is trained.
class Augmenter {
 public:
  /// Throws InputError if a transform does not suit the rows.
  Augmenter(const Experiment& experiment, const Network& network);

  /// For these rows of a step's batch, of one of the encoding's inputs or of a head's target.
  void change_input(Index input, Index step, Index first_row, Tensor values) const;
  void change_target(Index head, Index step, Tensor values) const;
  bool changes_target(Index head) const { return !targets_[head].empty(); }

 private:
  struct Change {
    std::unique_ptr<Transform> transform;
    Random random;
  };

  struct Hiding {
    /// For each index.
    std::vector<float> chances;
    Random random;
  };

  /// `target` is the head whose target the values are, if they are one.
  static void apply(const std::vector<Change>& changes, Index step, Index first_row, Tensor values,
                    const Head* target = nullptr);

  const Network& network_;
  std::vector<std::vector<Change>> inputs_;
  std::vector<std::vector<Change>> targets_;
  /// One for each input.
  std::vector<Hiding> hidings_;
};

}  // namespace netkiln
