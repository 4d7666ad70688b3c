#include "train/weight_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formula/language/progress.hpp"

namespace netkiln {
namespace {

/// DataParallel and torch.compile put these before every name of the model that they wrap.
void remove_wrappers(std::map<std::string, BaseTensor>& tensors, const Model& model) {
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

/// For each axis its change, or null if it has none.
using AxisChanges = std::vector<const AxisChange*>;

/// Fills in the axes that have no change yet. False if the shapes differ in some other way.
bool match_axes(const Shape& stored, const Shape& needed, const std::vector<AxisChange>& changes,
                AxisChanges& axes) {
  for (int axis = 0; axis < std::min(stored.rank(), needed.rank()); ++axis) {
    const auto fits = [&](const AxisChange& change) {
      return change.stored == stored[axis] && std::ssize(change.sources) == needed[axis];
    };
    if (axes[axis] != nullptr && !fits(*axes[axis])) {
      return false;
    }
    if (axes[axis] == nullptr && stored[axis] != needed[axis]) {
      const auto found = std::ranges::find_if(changes, fits);
      if (found == changes.end()) {
        return false;
      }
      axes[axis] = &*found;
    }
  }
  return stored.rank() == needed.rank();
}

void copy_along_axes(std::span<const float> stored, std::span<float> values,
                     std::span<const Index> extents, std::span<const AxisChange* const> axes) {
  if (std::ranges::count(axes, nullptr) == std::ssize(axes)) {
    std::ranges::copy(stored, values.begin());
    return;
  }
  const AxisChange* change = axes[0];
  const Index width = std::ssize(values) / extents[0];
  const Index stored_width = std::ssize(stored) / (change != nullptr ? change->stored : extents[0]);
  for (Index at = 0; at < extents[0]; ++at) {
    const std::span<float> part = values.subspan(at * width, width);
    if (const Index source = change != nullptr ? change->sources[at] : at; source >= 0) {
      copy_along_axes(stored.subspan(source * stored_width, stored_width), part, extents.subspan(1),
                      axes.subspan(1));
    } else if (source == AxisChange::zero) {
      std::ranges::fill(part, 0.0F);
    }
  }
}

}  // namespace

WeightFile::WeightFile(const std::filesystem::path& file, Model& model)
    : file_(file.string()), model_(model) {
  MappedTensors stored(file);
  unread_ = std::move(stored.tensors);
  metadata_ = std::move(stored.metadata);
  // PyTorch counts batches in every batch_norm, but needs the count only without momentum.
  std::erase_if(unread_,
                [](const auto& entry) { return entry.first.ends_with(".num_batches_tracked"); });
  remove_wrappers(unread_, model);
  // PyTorch may list a shared tensor under each of its names, or only under a later one.
  for (const Parameter& parameter : model.parameters()) {
    for (const Parameter::Use& use : std::span(parameter.uses).subspan(1)) {
      if (auto entry = unread_.extract(model.nodes()[use.node].tensor_name(
              model.nodes()[use.node].setup.parameters[use.slot]))) {
        unread_.try_emplace(parameter.name, std::move(entry.mapped()));
      }
    }
    if (parameter.base && unread_.contains(parameter.name)) {
      model.detach(static_cast<int>(&parameter - model.parameters().data()));
    }
  }
}

std::vector<std::size_t> WeightFile::own_slots(const Node& node) const {
  std::vector<std::size_t> slots;
  for (std::size_t slot = 0; slot < node.table_positions.size(); ++slot) {
    const Parameter& parameter = model_.parameters()[node.table_positions[slot]];
    // Weights from elsewhere need not say how far their run had come.
    const bool is_spared =
        parameter.name == formula::progress_name && !unread_.contains(parameter.name);
    if (&model_.nodes()[parameter.uses[0].node] == &node && !parameter.base && !is_spared) {
      slots.push_back(slot);
    }
  }
  return slots;
}

bool WeightFile::has_layer(const Node& node) const {
  return std::ranges::any_of(node.setup.parameters, [&](const ParameterSpec& parameter) {
    return unread_.contains(node.tensor_name(parameter));
  });
}

void WeightFile::load_layer(const Node& node, const std::vector<AxisChange>& changes) {
  for (const std::size_t slot : own_slots(node)) {
    load_tensor(node, node.setup.parameters[slot], node.parameters[slot], changes);
  }
  if (unread_.erase(node.name + ".bias") > 0) {
    reject(node, fmt::format("has '{}.bias', but the layer has no bias", node.name),
           "set 'bias: true'");
  }
}

bool WeightFile::load_outputs(const Node& node, const AxisChange& outputs,
                              const std::vector<AxisChange>& changes) {
  bool has_all = true;
  for (const std::size_t slot : own_slots(node)) {
    const ParameterSpec& spec = node.setup.parameters[slot];
    const auto entry = unread_.extract(node.tensor_name(spec));
    AxisChanges axes(spec.shape.rank());
    if (spec.output_axis >= 0) {
      axes[spec.output_axis] = &outputs;
    }
    if (entry && match_axes(entry.mapped().shape(), spec.shape, changes, axes)) {
      copy_along_axes(entry.mapped().values(), node.parameters[slot], spec.shape.dims, axes);
    } else {
      has_all = false;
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
                             std::span<float> values, const std::vector<AxisChange>& changes) {
  AxisChanges axes(parameter.shape.rank());
  const std::string name = node.tensor_name(parameter);
  const auto entry = unread_.extract(name);
  if (entry.empty()) {
    reject(node, "has no tensor '" + name + "'",
           parameter.name == "bias" ? "set 'bias: false' if the saved layer had none"
                                    : "the saved layer must be of the same type");
  } else if (const Shape shape = entry.mapped().shape();
             !match_axes(shape, parameter.shape, changes, axes)) {
    reject(node,
           fmt::format("has '{}' as {}, but the layer needs {}", name, shape.text(),
                       parameter.shape.text()),
           "match the saved layer's size, or rename the layer and list it in model.new_layers");
  } else if (const std::vector<float> stored = entry.mapped().values();
             !std::ranges::all_of(stored, [](float value) { return std::isfinite(value); })) {
    reject(node, "has NaN or infinity in '" + name + "'", "use weights from before they diverged");
  } else {
    copy_along_axes(stored, values, parameter.shape.dims, axes);
  }
}

}  // namespace netkiln
