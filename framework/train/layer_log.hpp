#pragma once

#include <array>

#include "train/callback.hpp"
#include "train/evaluation.hpp"
#include "train/layer_norms.hpp"
#include "train/row_sample.hpp"
#include "train/setup.hpp"

namespace netkiln {

/// The `split` of the lines that `logging.layers` adds, whose figures are `<layer>.<figure>`.
inline constexpr const char* layers_split = "layers";
inline constexpr std::array<const char*, 3> layer_figures{"gradient_norm", "update_size",
                                                          "dead_units"};

/// Of a line's figures, in their order.
std::vector<std::string> layer_figure_names(const Model& model);

/// Measures single steps for `logging.layers`. Nothing lasts from one to the next, so a checkpoint
/// has nothing to hold.
class LayerLog : public Callback {
 public:
  explicit LayerLog(const Setup& setup);

  bool before_step(const Training& training) override;
  void after_step(Training& training, std::vector<Record>& records) override;

 private:
  const Model& model_;
  Index every_;
  /// Only during a step that is logged.
  std::optional<WeightCopy> before_;
  /// A step's batch can be too short to tell which units are dead.
  ChosenRows sample_;
  NodeStatistics statistics_;
  Evaluator evaluator_;
};

}  // namespace netkiln
