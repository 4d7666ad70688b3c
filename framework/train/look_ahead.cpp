#include "train/look_ahead.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formula/layers/derived_layer.hpp"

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

}  // namespace

void refuse_looking_ahead(const Network& network, Index head) {
  const std::string& shifted = network.heads[head].target.shifts;
  const std::vector<Node>& nodes = network.model.nodes();
  const std::vector<bool> needed = network.model.needed_for({head});
  std::vector<bool> carries;
  for (const InputSource& source : network.sources) {
    // A context of one token has nothing ahead.
    const InputEncoding& input = network.encoding.inputs[source.input];
    carries.push_back(input.name == shifted && input.shape().size() > 1);
  }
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
}

}  // namespace netkiln
