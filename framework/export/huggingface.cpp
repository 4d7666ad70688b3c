#include "export/huggingface.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>
#include <netkiln/matmul.hpp>
#include <nlohmann/json.hpp>

#include "export/classifier_head.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"
#include "support/safetensors_layout.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

using TensorsByName = std::map<std::string, StoredTensor>;

constexpr const char* own_layers_file = "head.safetensors";

void write_tensors(const fs::path& file, TensorsByName& tensors,
                   std::map<std::string, std::string> metadata = {}) {
  std::vector<NamedTensor> views;
  for (auto& [name, tensor] : tensors) {
    views.push_back({name, tensor.shape, tensor.values});
  }
  metadata["format"] = "pt";
  SafetensorsLayout(views, metadata).write(file);
}

void write_json_file(const fs::path& file, const nlohmann::json& json) {
  write_file(file, json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
}

StoredTensor with_axes_swapped(const StoredTensor& matrix) {
  const Index rows = matrix.shape[0];
  const Index columns = matrix.shape[1];
  StoredTensor swapped{{columns, rows}, matrix.values};
  for (Index i = 0; i < rows * columns; ++i) {
    swapped.values[i % columns * rows + i / columns] = matrix.values[i];
  }
  return swapped;
}

class FolderExport {
 public:
  FolderExport(const Network& network, fs::path folder)
      : network_(network), folder_(std::move(folder)) {
    std::vector<std::string> names;
    for (const auto& [name, backed] : network.model.backed_layers()) {
      const auto* layer = dynamic_cast<const PretrainedLayer*>(backed.get());
      TensorsByName own;
      for (const Parameter& parameter : network.model.parameters()) {
        if (layer != nullptr && parameter.name.starts_with(name + '.')) {
          own[layer->stored_name(parameter.name.substr(name.size() + 1))] = copy_of(parameter);
        }
      }
      if (!own.empty()) {
        names.push_back(name_ = name);
        layer_ = layer;
        tuned_ = std::move(own);
      }
    }
    if (names.size() != 1) {
      throw InputError(fmt::format("such a folder holds one pretrained model, and this run has {}",
                                   names.empty() ? "none" : some_of(names)),
                       "export it as ONNX");
    }
    const std::string ending = fmt::format(".{}.weight", LoraLayer::down_part);
    for (const auto& entry : tuned_) {
      if (entry.first.ends_with(ending)) {
        adapted_.push_back(entry.first.substr(0, entry.first.size() - ending.size()));
      }
    }
  }

  void write_model() {
    const PublishedModel& model = layer_->model();
    std::optional<ClassifierHead> head = classifier_head(network_, name_, *layer_);
    merge_adapters();
    TensorsByName all = head ? head->tensors : TensorsByName();
    for (const auto& [name, base] : model.tensors) {
      const bool is_of_head = fits_any(model.family.head_tensors, name);
      if (!tuned_.contains(name) && is_of_head && (head || is_tied(base))) {
        continue;
      }
      StoredTensor tensor{base.shape(), std::vector<float>(base.shape().size())};
      if (tuned_.contains(name)) {
        tensor.values.swap(tuned_.at(name).values);
      } else {
        base.copy_to(tensor.values);
      }
      const bool has_prefix = head || base.name.starts_with(model.family.prefix + '.');
      all[has_prefix ? with_prefix(name) : name] =
          base.is_transposed ? with_axes_swapped(tensor) : std::move(tensor);
    }
    write_tensors(folder_ / "model.safetensors", all);
    for (const std::string& file : model.files.all_files()) {
      if (file.find(".safetensors") == std::string::npos) {
        fs::create_directories((folder_ / file).parent_path());
        write_file(folder_ / file, read_file(model.files.require(file)));
      }
    }
    write_json_file(folder_ / "config.json", config_with(head));
    if (!head) {
      write_own_layers();
    }
  }

  void write_adapter() {
    if (adapted_.empty()) {
      throw InputError(fmt::format("'{}' was not tuned with LoRA, so it has no adapter", name_),
                       "leave out --adapter");
    }
    const PublishedModel& model = layer_->model();
    const bool has_head = layer_->output == "logits";
    TensorsByName all;
    std::vector<std::string> modules;
    for (const std::string& layer : adapted_) {
      const std::string& module = modules.emplace_back(model.family.module_name(layer));
      const std::string path = "base_model.model." + (has_head ? with_prefix(module) : module);
      const StoredTensor& down = all[adapter_name(path, LoraLayer::down_part)] =
          tuned_.at(adapter_name(layer, LoraLayer::down_part));
      StoredTensor& up = all[adapter_name(path, LoraLayer::up_part)] =
          tuned_.at(adapter_name(layer, LoraLayer::up_part));
      up.shape.dims.resize(down.shape.rank(), 1);
    }
    write_tensors(folder_ / "adapter_model.safetensors", all);
    const bool continues_text = has_head && (model.architecture.ends_with("ForCausalLM") ||
                                             model.architecture.ends_with("LMHeadModel"));
    const auto or_null = [](const std::string& text) {
      return text.empty() ? nlohmann::json() : nlohmann::json(text);
    };
    write_json_file(folder_ / "adapter_config.json",
                    {{"peft_type", "LORA"},
                     {"task_type", or_null(continues_text ? "CAUSAL_LM" : "")},
                     {"base_model_name_or_path", model.files.name()},
                     {"revision", or_null(model.files.commit())},
                     {"r", layer_->lora.rank},
                     {"lora_alpha", layer_->lora.alpha},
                     {"lora_dropout", 0.0},
                     {"bias", "none"},
                     {"fan_in_fan_out", model.tensors.at(adapted_[0] + ".weight").is_transposed},
                     {"target_modules", modules}});
    write_own_layers();
  }

 private:
  static StoredTensor copy_of(const Parameter& parameter) {
    return {parameter.spec.shape, {parameter.values.begin(), parameter.values.end()}};
  }

  static std::string adapter_name(const std::string& layer, const char* part) {
    return fmt::format("{}.{}.weight", layer, part);
  }

  std::string with_prefix(const std::string& name) const {
    const Family& family = layer_->model().family;
    return family.prefix.empty() || fits_any(family.head_tensors, name + '.') ||
                   fits_any(family.head_tensors, name)
               ? name
               : family.prefix + '.' + name;
  }

  /// A file may store a tied matrix twice, and the copy that no layer uses has not been tuned.
  bool is_tied(const BaseTensor& base) const {
    return base.stored.shape.rank() == 2 &&
           std::ranges::any_of(layer_->model().tensors, [&](const auto& other) {
             return tuned_.contains(other.first) && other.second.stored.bytes == base.stored.bytes;
           });
  }

  void merge_adapters() {
    const Index rank = layer_->lora.rank;
    for (const std::string& layer : adapted_) {
      const std::span<float> weight = tuned_.at(layer + ".weight").values;
      const std::span<float> down = tuned_.at(adapter_name(layer, LoraLayer::down_part)).values;
      const std::span<float> up = tuned_.at(adapter_name(layer, LoraLayer::up_part)).values;
      for (float& value : up) {
        value *= static_cast<float>(layer_->lora.scale());
      }
      const Index outputs = std::ssize(up) / rank;
      const Index inputs = std::ssize(down) / rank;
      matmul_add(matrix(up, outputs, rank), matrix(down, rank, inputs),
                 matrix(weight, outputs, inputs));
    }
  }

  nlohmann::json config_with(const std::optional<ClassifierHead>& head) const {
    nlohmann::json config = layer_->model().files.json("config.json");
    for (const char* key : {"dtype", "torch_dtype"}) {
      if (config.contains(key)) {
        config[key] = "float32";
      }
    }
    if (head && head->architecture.empty()) {
      config["num_classes"] = config["pretrained_cfg"]["num_classes"] = head->labels.size();
      config["label_names"] = head->labels;
      config.erase("label_descriptions");
    } else if (head) {
      config["architectures"] = nlohmann::json::array({head->architecture});
      config["problem_type"] = head->problem_type;
      for (const char* key : {"id2label", "label2id", "num_labels", "_num_labels"}) {
        config.erase(key);
      }
      for (std::size_t i = 0; i < head->labels.size(); ++i) {
        config["id2label"][std::to_string(i)] = head->labels[i];
        config["label2id"][head->labels[i]] = i;
      }
    }
    return config;
  }

  void write_own_layers() const {
    TensorsByName own;
    for (const Parameter& parameter : network_.model.parameters()) {
      if (!parameter.name.starts_with(name_ + '.')) {
        own[parameter.name] = copy_of(parameter);
      }
    }
    if (!own.empty()) {
      write_tensors(folder_ / own_layers_file, own, {{"encoding", network_.encoding.to_json()}});
      note(fmt::format(
          "the folder holds the layer '{}' without a head, since its family has none like "
          "this run's; the other layers are in {}, and an ONNX export has them all",
          name_, own_layers_file));
    }
  }

  const Network& network_;
  fs::path folder_;
  std::string name_;
  const PretrainedLayer* layer_ = nullptr;
  /// By PretrainedLayer::stored_name, in netkiln's layout.
  TensorsByName tuned_;
  /// The layers that LoRA has adapted.
  std::vector<std::string> adapted_;
};

}  // namespace

void export_huggingface(const Network& network, const fs::path& out, bool as_adapter) {
  std::error_code failure;
  if (fs::exists(out, failure) && !(fs::is_directory(out, failure) && fs::is_empty(out, failure))) {
    throw InputError("'" + out.string() + "' exists and is not an empty folder",
                     "remove it, or choose another --out");
  }
  const fs::path target = fs::weakly_canonical(fs::absolute(out) / "").parent_path();
  const TemporaryPath hidden(target.parent_path(), ".netkiln-export-");
  FolderExport writer(network, hidden.path());
  if (!fs::create_directories(hidden.path(), failure)) {
    throw InputError(
        fmt::format("cannot make the folder '{}': {}", out.string(), failure.message()),
        "choose another --out");
  }
  if (as_adapter) {
    writer.write_adapter();
  } else {
    writer.write_model();
  }
  fs::rename(hidden.path(), target);
}

}  // namespace netkiln
