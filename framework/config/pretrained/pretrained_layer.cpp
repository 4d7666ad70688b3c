#include "config/pretrained/pretrained_layer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/portable.hpp>
#include <set>

#include "config/load.hpp"
#include "config/tree.hpp"
#include "config/vars.hpp"
#include "config/yaml.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr const char* every_linear_layer = "all-linear";

bool has_part(const std::string& name, const std::string& part) {
  return ('.' + name + '.').find('.' + part + '.') != std::string::npos;
}

bool is_of_lora(const std::string& name) {
  return has_part(name, LoraLayer::down_part) || has_part(name, LoraLayer::up_part);
}

bool is_named(const Family& family, const std::string& stored, const std::string& ending) {
  return ('.' + stored).ends_with('.' + ending) ||
         ('.' + family.module_name(stored)).ends_with('.' + ending);
}

/// A name up to its last number, which is that of a block's copy. Empty outside the blocks.
std::string block_of(const std::string& name) {
  std::vector<std::string> parts = split_key_path(name);
  while (!parts.empty() && parts.back().find_first_not_of("0123456789") != std::string::npos) {
    parts.pop_back();
  }
  return joined(parts, ".");
}

/// For each tensor, how many blocks lie above its own.
std::vector<int> blocks_above(const Entries<Shape>& tensors) {
  std::vector<int> counts(tensors.size());
  int count = 0;
  std::string above;
  for (Index i = std::ssize(tensors) - 1; i >= 0; --i) {
    const std::string block = block_of(tensors[i].first);
    count += !above.empty() && block != above ? 1 : 0;
    counts[i] = count;
    above = block;
  }
  return counts;
}

}  // namespace

void PretrainedLayer::describe(Spec<PretrainedLayer>& spec) {
  using Self = PretrainedLayer;
  spec.summary(
      "A published model, which brings the tokenizer or image preprocessing of its input.");
  spec.option("from", &Self::from,
              "A name on the Hugging Face hub, or a folder as `save_pretrained` writes it.")
      .required();
  spec.option("revision", &Self::revision,
              "A branch, tag or commit on the hub. A run records the commit.");
  spec.option("output", &Self::output,
              "One vector, pooled as the model's files say; the last hidden state; or what its own "
              "head gives.")
      .one_of({"pooled", "sequence", "logits"});
  spec.option("tune", &Self::tune, "Which weights learn: none, LoRA's adapters, or all.")
      .one_of({"none", "lora", "all"});
  spec.option("lora", &Self::lora, "The adapters of `tune: lora`.");
  spec.option("rate_decay", &Self::rate_decay,
              "Each block learns at this fraction of the rate of the block above it.")
      .above(0)
      .at_most(1);
  spec.option("family", &Self::family, "A YAML file that describes its architecture.");
}

void PretrainedLayer::validate() const {
  if (from.empty()) {
    throw InputError::in_option("from", "'from' is empty",
                                "name a model, such as timm/resnet18.a1_in1k");
  }
}

void PretrainedLayer::open(bool is_trainable) {
  model_ = std::make_shared<const PublishedModel>(ModelFiles::open(from, revision), family.text);
  vars_ = model_->config;
  if (is_constant() || !is_trainable) {
    for (Value& var : vars_.items) {
      if (var.key.find("drop") != std::string::npos) {
        var = {.kind = Value::Kind::plain, .text = "0.0", .key = var.key};
      }
    }
    vars_.set("training", Value::of_boolean(false));
  }
  vars_ = *with_vars_applied(Value::map().set("vars", vars_)).find("vars");
}

Expression PretrainedLayer::expand(Expansion& expansion) const {
  const Value computed = with_vars_applied(
      Value::map().set("vars", vars_).set("layers", Value::list(model_->layers(output))));
  const Option option{.name = "layers", .type = OptionTraits<std::vector<Choice<Layer>>>::type()};
  return expansion.chain(check_option(*computed.find("layers"), option, inner_registry()).items,
                         expansion.input(), {});
}

const std::vector<std::string>& PretrainedLayer::lora_targets() const {
  return lora.targets.empty() ? model_->family.lora_targets : lora.targets;
}

std::unique_ptr<Layer> PretrainedLayer::make(const Choice<Layer>& choice,
                                             const std::string& name) const {
  if (tune != "lora" || !LoraLayer::can_adapt(choice) || is_of_lora(name) ||
      has_part(name, LoraLayer::base_part)) {
    return choice.make();
  }
  const std::string stored = stored_name(name);
  const bool is_target = std::ranges::any_of(lora_targets(), [&](const std::string& target) {
    return target == every_linear_layer
               ? choice.type() == "linear" && !fits_any(model_->family.head_tensors, stored + '.')
               : is_named(model_->family, stored, target);
  });
  return is_target ? std::make_unique<LoraLayer>(choice.value(), lora) : choice.make();
}

std::string PretrainedLayer::stored_name(std::string name) const {
  const std::string wrapped = std::string(".") + LoraLayer::base_part;
  if (const std::size_t at = name.find(wrapped); at != std::string::npos) {
    name.erase(at, wrapped.size());
  }
  return model_->family.stored_name(name);
}

std::shared_ptr<const BaseTensor> PretrainedLayer::find_base(const std::string& name,
                                                             const Shape& shape) const {
  const auto found = model_->tensors.find(name);
  if (found == model_->tensors.end()) {
    throw InputError::in_option("from", fmt::format("'{}' lacks the tensor '{}'", from, name),
                                "save the whole model again, with its config.json");
  }
  if (found->second.shape().dims != shape.dims) {
    throw InputError::in_option(
        "from",
        fmt::format("the tensor '{}' of '{}' is {}, but its config.json and input ask for {}", name,
                    from, found->second.shape().text(), shape.text()),
        "give it the input that it was trained on, and the config.json that it was saved with");
  }
  return {model_, &found->second};
}

void PretrainedLayer::require_targets_found(const Entries<Shape>& tensors) const {
  std::vector<std::string> adapted;
  std::set<std::string> endings;
  for (const auto& [name, shape] : tensors) {
    std::vector<std::string> parts = split_key_path(stored_name(name));
    parts.pop_back();
    if (is_of_lora(name)) {
      parts.pop_back();
      adapted.push_back(joined(parts, "."));
    } else if (shape.rank() > 1 && !block_of(name).empty()) {
      endings.insert(parts.back());
    }
  }
  for (const std::string& target : lora_targets()) {
    if (std::ranges::none_of(adapted, [&](const std::string& layer) {
          return target == every_linear_layer || is_named(model_->family, layer, target);
        })) {
      throw InputError::in_option(
          "lora", fmt::format("the LoRA target '{}' is no layer of '{}'", target, from),
          suggest(target, {endings.begin(), endings.end()}));
    }
  }
}

std::vector<BackedLayer::Backing> PretrainedLayer::back(const Entries<Shape>& tensors) {
  if (tune == "lora") {
    require_targets_found(tensors);
  }
  std::vector<Backing> backings;
  std::set<std::string> used;
  const std::vector<int> depths = blocks_above(tensors);
  for (const auto& [name, shape] : tensors) {
    Backing backing{.rate_factor = portable::pow(rate_decay, depths[backings.size()])};
    if (!is_of_lora(name)) {
      backing.base = find_base(*used.insert(stored_name(name)).first, shape);
      backing.is_frozen = tune != "all";
    }
    backings.push_back(std::move(backing));
  }
  std::vector<std::string> left;
  for (const auto& [name, tensor] : model_->tensors) {
    if (!used.contains(name) && !fits_any(model_->family.head_tensors, name) &&
        !fits_any(model_->family.spare_tensors, name)) {
      left.push_back(tensor.name);
    }
  }
  if (!left.empty()) {
    throw InputError::in_option(
        "from", fmt::format("'{}' has tensors that no layer uses: {}", from, some_of(left)),
        "its config.json may be another model's; or describe it in a file that 'family' names");
  }
  return backings;
}

std::string PretrainedLayer::identity() const {
  std::string all = output + to_flow_yaml(vars_) + (family.empty() ? "" : read_file(family.text));
  for (const std::string& file : model_->files.all_files()) {
    all += file + model_->files.sha256(file);
  }
  return all;
}

}  // namespace netkiln
