#include "train/weight_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace netkiln {
namespace {

/// DataParallel and torch.compile put these before every name of the model that they wrap.
void remove_wrappers(std::map<std::string, StoredTensor>& tensors, const Model& model) {
  for (bool removed = !tensors.empty(); std::exchange(removed, false);) {
    for (const std::string prefix : {"module.", "_orig_mod."}) {
      const bool all_have_it = std::ranges::all_of(
          tensors, [&](auto& entry) { return entry.first.starts_with(prefix); });
      if (all_have_it && std::ranges::none_of(model.parameters(), [&](auto& own) {
            return tensors.contains(own.name);
          })) {
        for (auto& [name, tensor] : std::exchange(tensors, {})) {
          tensors[name.substr(prefix.size())] = std::move(tensor);
        }
        removed = true;
      }
    }
  }
}

}  // namespace

WeightFile::WeightFile(const std::filesystem::path& file, const Model& model)
    : file_(file.string()), model_(model) {
  TensorFile stored = read_safetensors(file);
  unread_ = std::move(stored.tensors);
  metadata_ = std::move(stored.metadata);
  // PyTorch counts batches in every batch_norm, but needs the count only without momentum.
  std::erase_if(unread_,
                [](const auto& entry) { return entry.first.ends_with(".num_batches_tracked"); });
  remove_wrappers(unread_, model);
  // PyTorch may list a shared tensor under each of its names, or only under a later one.
  for (const Parameter& parameter : model.parameters()) {
    for (const Parameter::Use& use : std::span(parameter.uses).subspan(1)) {
      if (auto entry = unread_.extract(model.nodes()[use.node].name + '.' + parameter.spec.name)) {
        unread_.try_emplace(parameter.name, std::move(entry.mapped()));
      }
    }
  }
}

std::vector<std::size_t> WeightFile::own_slots(const Node& node) const {
  std::vector<std::size_t> slots;
  for (std::size_t slot = 0; slot < node.table_positions.size(); ++slot) {
    if (&model_.nodes()[model_.parameters()[node.table_positions[slot]].uses[0].node] == &node) {
      slots.push_back(slot);
    }
  }
  return slots;
}

bool WeightFile::has_layer(const Node& node) const {
  return std::ranges::any_of(node.setup.parameters, [&](const ParameterSpec& parameter) {
    return unread_.contains(node.name + '.' + parameter.name);
  });
}

void WeightFile::load_layer(const Node& node) {
  for (const std::size_t slot : own_slots(node)) {
    load_tensor(node, node.setup.parameters[slot], node.parameters[slot]);
  }
  if (unread_.erase(node.name + ".bias") > 0) {
    reject(node, fmt::format("has '{}.bias', but the layer has no bias", node.name),
           "set 'bias: true'");
  }
}

bool WeightFile::load_rows(const Node& node, const std::vector<Index>& rows, Index stored_rows) {
  bool has_all = true;
  for (const std::size_t slot : own_slots(node)) {
    const ParameterSpec& spec = node.setup.parameters[slot];
    const auto entry = unread_.extract(node.name + '.' + spec.name);
    Shape stored = spec.shape;
    stored.dims[spec.output_axis] = stored_rows;
    const Index count = std::ssize(rows);
    if (!entry || spec.shape[spec.output_axis] != count || entry.mapped().shape != stored) {
      has_all = false;
      continue;
    }
    const Index width =
        Shape(std::vector(stored.dims.begin() + spec.output_axis + 1, stored.dims.end())).size();
    for (Index run = 0; run < spec.shape.size() / width; ++run) {
      if (const Index row = rows[run % count]; row >= 0) {
        std::copy_n(entry.mapped().values.begin() + (run / count * stored_rows + row) * width,
                    width, node.parameters[slot].begin() + run * width);
      }
    }
  }
  return has_all;
}

void WeightFile::reject(const Node& node, const std::string& problem, std::string hint) {
  errors_.push_back({file_ + ' ' + problem, std::move(hint), node.choice.place()});
}

std::vector<std::string> WeightFile::unread() const {
  std::vector<std::string> names;
  for (const auto& entry : unread_) {
    names.push_back(entry.first);
  }
  return names;
}

void WeightFile::throw_mistakes() const {
  if (!errors_.empty()) {
    throw InputError(errors_);
  }
}

void WeightFile::load_tensor(const Node& node, const ParameterSpec& parameter,
                             std::span<float> values) {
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
    reject(node, "has NaN or infinity in '" + name + "'", "use weights from before they diverged");
  } else {
    std::ranges::copy(stored.values, values.begin());
  }
}

}  // namespace netkiln
