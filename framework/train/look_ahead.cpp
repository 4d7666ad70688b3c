#include "train/look_ahead.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formula/layers/derived_layer.hpp"
#include "train/batch_stage.hpp"

namespace netkiln {
namespace {

bool is_causal(const Node& node, const Node& input, const std::vector<bool>& carries) {
  if (node.derived != nullptr) {
    std::vector<bool> own;
    for (const int position : node.inputs) {
      own.push_back(carries[position]);
    }
    return !node.derived->looks_ahead(own);
  }
  switch (node.layer->sees()) {
    case Sees::sequences:
      return node.setup.is_causal;
    case Sees::steps:
      // In a flat row the steps are the last axis, along which such a layer may mix.
      return input.shape.rank() > 1 || input.lengths != even_rows || node.layer->reads_indices();
    case Sees::rows:
      break;
  }
  return node.setup.is_view && node.shape[0] == input.shape[0];
}

/// `carries` says which inputs have the steps that are to be predicted. Returns whether the output
/// has them too.
bool follow_steps(const Model& model, Index output, std::vector<bool> carries) {
  const std::vector<Node>& nodes = model.nodes();
  const std::vector<bool> needed = model.needed_for({output});
  carries.resize(model.input_count());
  for (const Node& node : std::span(nodes).subspan(carries.size())) {
    const auto input =
        std::ranges::find_if(node.inputs, [&](int position) { return carries[position]; });
    carries.push_back(input != node.inputs.end() && needed[carries.size()]);
    if (carries.back() && !is_causal(node, nodes[*input], carries)) {
      throw InputError(fmt::format("layer '{}' can see ahead, and the target is the input's later "
                                   "steps, so the model would read its answers",
                                   node.name),
                       node.setup.causal_remedy.empty()
                           ? "use layers that act on each step or only look back, such as linear, "
                             "lstm or causal attention; a plugin says so with sees() and is_causal"
                           : node.setup.causal_remedy,
                       node.choice.place());
    }
  }
  return carries[model.outputs()[output]];
}

}  // namespace

void refuse_looking_ahead(const Network& network, Index head) {
  std::vector<bool> given;
  for (const InputSource& source : network.sources) {
    // A context of one token has nothing ahead.
    const InputEncoding& input = network.encoding.inputs[source.input];
    given.push_back(input.name == network.heads[head].target.shifts && input.shape().size() > 1);
  }
  std::vector<bool> carries = given;
  carries.resize(network.model.input_count());
  const std::vector<bool> needed = network.model.needed_for({head});
  for (std::size_t input = 0; input < carries.size() && network.batch; ++input) {
    const Index result = network.batch->result_named(network.model.nodes()[input].name);
    if (needed[input] && result >= 0 && network.batch->makes_fields()) {
      carries[input] =
          follow_steps(network.batch->model(BatchStage::Mode::evaluation), result, given);
    }
  }
  follow_steps(network.model, head, carries);
}

}  // namespace netkiln
