#include "train/weights.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace netkiln {
namespace {

std::string listed_names(const std::vector<std::string>& names) {
  constexpr std::size_t most = 12;
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i) {
    text += fmt::format("{}'{}'", i == 0 ? "" : ", ", names[i]);
  }
  return names.size() > most ? fmt::format("{} and {} more", text, names.size() - most) : text;
}

/// Moves tensors from a file into a model, and gathers the mistakes.
class WeightLoader {
 public:
  explicit WeightLoader(const std::filesystem::path& file)
      : file_(file.string()), unread_(read_safetensors(file).tensors) {
    // PyTorch counts batches in every batch_norm, but needs the count only without momentum.
    std::erase_if(unread_,
                  [](const auto& entry) { return entry.first.ends_with(".num_batches_tracked"); });
  }

  bool has_layer(const Node& node) const {
    return std::ranges::any_of(node.setup.parameters, [&](const ParameterSpec& parameter) {
      return unread_.contains(node.name + '.' + parameter.name);
    });
  }

  void load_layer(const Node& node) {
    for (std::size_t i = 0; i < node.parameters.size(); ++i) {
      load_tensor(node, node.setup.parameters[i], node.parameters[i]);
    }
    if (unread_.erase(node.name + ".bias") > 0) {
      reject(node, fmt::format("has '{}.bias', but the layer has no bias", node.name),
             "set 'bias: true'");
    }
  }

  void reject(const Node& node, const std::string& problem, std::string hint) {
    errors_.push_back({file_ + ' ' + problem, std::move(hint), node.choice.place()});
  }

  std::vector<std::string> unread() const {
    std::vector<std::string> names;
    for (const auto& entry : unread_) {
      names.push_back(entry.first);
    }
    return names;
  }

  void throw_mistakes() const {
    if (!errors_.empty()) {
      throw InputError(errors_);
    }
  }

 private:
  void load_tensor(const Node& node, const ParameterSpec& parameter, std::span<float> values) {
    const std::string name = node.name + '.' + parameter.name;
    const auto entry = unread_.extract(name);
    if (entry.empty()) {
      reject(node, "has no tensor '" + name + "'",
             parameter.name == "bias" ? "set 'bias: false' if the saved layer had none"
                                      : "the saved layer must be of the same type");
    } else if (const StoredTensor& stored = entry.mapped(); stored.shape != parameter.shape) {
      reject(node,
             fmt::format("has '{}' as {}, but the layer needs {}", name, stored.shape.text(),
                         parameter.shape.text()),
             "match the saved layer's size, or rename the layer to start it fresh");
    } else if (!std::ranges::all_of(stored.values,
                                    [](float value) { return std::isfinite(value); })) {
      reject(node, "has NaN or infinity in '" + name + "'",
             "use weights from before they diverged");
    } else {
      std::ranges::copy(stored.values, values.begin());
    }
  }

  std::string file_;
  std::map<std::string, StoredTensor> unread_;
  std::vector<Diagnostic> errors_;
};

}  // namespace

std::vector<Diagnostic> load_starting_weights(const Model& model, const Experiment& experiment) {
  const std::string& file = experiment.model.weights.text;
  const Place place = experiment.place("model.weights");
  if (std::filesystem::is_directory(file)) {
    throw InputError("'model.weights' names a folder, but needs a safetensors file",
                     "for a run's weights, add /model.safetensors", place);
  }
  WeightLoader loader(file);
  const std::vector<std::string> offered = loader.unread();
  std::vector<std::string> fresh;
  for (const Node& node : model.nodes()) {
    if (loader.has_layer(node)) {
      loader.load_layer(node);
    } else if (!node.parameters.empty() && node.frozen) {
      loader.reject(node,
                    fmt::format("has no weights for the frozen layer '{}', which would stay random",
                                node.name),
                    suggest(node.name + ".weight", offered));
    } else if (!node.parameters.empty()) {
      fresh.push_back(node.name);
    }
  }
  loader.throw_mistakes();
  const std::vector<std::string> unused = loader.unread();
  if (unused.size() == offered.size()) {
    throw InputError(fmt::format("no tensor in {} belongs to a layer of the model; it has {}", file,
                                 offered.empty() ? "none" : listed_names(offered)),
                     "give each layer the name that its tensors have there", place);
  }
  std::vector<Diagnostic> warnings;
  if (!fresh.empty()) {
    warnings.push_back(
        {fmt::format("these layers are not in {} and start fresh: {}", file, listed_names(fresh)),
         {},
         place,
         {},
         "warning"});
  }
  if (!unused.empty()) {
    warnings.push_back(
        {fmt::format("no layer uses these tensors of {}: {}", file, listed_names(unused)),
         {},
         place,
         {},
         "warning"});
  }
  return warnings;
}

void load_saved_weights(const Model& model, const std::filesystem::path& file) {
  WeightLoader loader(file);
  for (const Node& node : model.nodes()) {
    if (!node.parameters.empty()) {
      loader.load_layer(node);
    }
  }
  loader.throw_mistakes();
}

}  // namespace netkiln
