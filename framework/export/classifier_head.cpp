#include "export/classifier_head.hpp"

#include <algorithm>

#include "config/vars.hpp"

namespace netkiln {
namespace {

/// `weight × x + bias`, with a row of weights for each output.
struct AffineMap {
  std::vector<std::vector<float>> rows;
  std::vector<float> bias;

  explicit AffineMap(const Node& node) : bias(node.setup.parameters[0].shape[0]) {
    const Index width = node.setup.parameters[0].shape[1];
    for (auto row = node.parameters[0].begin(); row != node.parameters[0].end(); row += width) {
      rows.emplace_back(row, row + width);
    }
    if (node.parameters.size() > 1) {
      std::ranges::copy(node.parameters[1], bias.begin());
    }
  }

  void rescale(std::size_t output, double scale, double shift) {
    for (float& weight : rows[output]) {
      weight = static_cast<float>(weight * scale);
    }
    bias[output] = static_cast<float>(bias[output] * scale + shift);
  }
};

/// Makes the last layer give what `predict` gives, before any softmax or sigmoid.
void fold_decoding(const Head& head, AffineMap& map) {
  if (head.meaning == Head::Meaning::classes && head.needed == 1) {
    map.rows.emplace(map.rows.begin(), map.rows[0].size());
    map.bias.insert(map.bias.begin(), 0);
  }
  const TargetEncoding& target = head.target;
  for (std::size_t i = 0; i < map.rows.size(); ++i) {
    if (const auto& calibration = head.decision.calibration) {
      map.rescale(i, calibration->scale, calibration->shifts.at(i));
    } else if (!target.scale.empty()) {
      map.rescale(i, target.scale[i % target.scale.size()],
                  target.offset[i % target.offset.size()]);
    }
  }
}

/// Those that lead from the layer to the output, without dropout. Empty if others join them.
std::vector<const Node*> nodes_after(const Model& model, const std::string& layer) {
  std::vector<const Node*> chain;
  for (const Node* node = &model.output(0); !node->name.starts_with(layer + '.');
       node = &model.nodes()[node->inputs[0]]) {
    if (node->inputs.size() != 1) {
      return {};
    }
    if (node->choice.type() != "dropout" && !node->setup.is_view) {
      chain.insert(chain.begin(), node);
    }
  }
  return chain;
}

std::optional<ClassifierHead> filled_head(const ClassifierSection& section, const Value& vars,
                                          const std::vector<const Node*>& chain, const Head& head) {
  if (chain.size() != section.layers.size()) {
    return std::nullopt;
  }
  ClassifierHead filled{section.architecture};
  for (std::size_t i = 0; i < chain.size(); ++i) {
    const Node& node = *chain[i];
    const bool is_last = i + 1 == chain.size();
    const bool is_linear = node.choice.type() == "linear" ||
                           (node.choice.type() == "dense" && node.setup.input().rank() == 1);
    // The names of a head's linear layers and its activations take turns.
    if (i % 2 == 1 ? node.choice.type() != section.layers[i] : !is_linear) {
      return std::nullopt;
    }
    if (!is_linear) {
      continue;
    }
    AffineMap map(node);
    if (is_last) {
      fold_decoding(head, map);
    }
    const Index outputs = std::ssize(map.rows);
    Index width = std::ssize(map.rows[0]);
    if ((!is_last && outputs != width) ||
        (!section.bias && std::ranges::count(map.bias, 0.0F) < outputs)) {
      return std::nullopt;
    }
    if (!section.inputs.is_null()) {
      const Value given = Value::map().set("vars", vars).set("inputs", section.inputs);
      width = with_vars_applied(given).find("inputs")->integer();
    }
    StoredTensor& weight = filled.tensors[section.layers[i] + ".weight"] = {{outputs, width}, {}};
    for (std::vector<float>& row : map.rows) {
      row.resize(width);
      weight.values.insert(weight.values.end(), row.begin(), row.end());
    }
    if (section.bias) {
      filled.tensors[section.layers[i] + ".bias"] = {{outputs}, map.bias};
    }
    filled.labels.resize(outputs);
  }
  return filled;
}

void name_outputs(const Head& head, ClassifierHead& filled) {
  const TargetEncoding& target = head.target;
  const std::vector<std::string>* names = target.labels.empty() ? &target.columns : &target.labels;
  filled.problem_type =
      head.meaning == Head::Meaning::tags ? "multi_label_classification" : "regression";
  if (head.meaning == Head::Meaning::classes) {
    names = &target.targets.classes;
    filled.problem_type = "single_label_classification";
  }
  for (std::size_t i = 0; i < filled.labels.size(); ++i) {
    filled.labels[i] =
        names->size() == filled.labels.size() ? (*names)[i] : "LABEL_" + std::to_string(i);
  }
}

}  // namespace

std::optional<ClassifierHead> classifier_head(const Network& network, const std::string& name,
                                              const PretrainedLayer& layer) {
  const PublishedModel& model = layer.model();
  std::string after = layer.output;
  if (after == "pooled" && (model.is_sentence_model() || model.uses_pooler())) {
    after = model.uses_pooler() ? "pooler" : "";
  }
  for (const ClassifierSection& section : model.family.classifiers) {
    if (section.after != after || network.heads.size() != 1) {
      continue;
    }
    if (auto filled = filled_head(section, layer.inner_vars(), nodes_after(network.model, name),
                                  network.heads[0])) {
      name_outputs(network.heads[0], *filled);
      return filled;
    }
  }
  return std::nullopt;
}

}  // namespace netkiln
