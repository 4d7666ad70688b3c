#include "config/pretrained/pinning.hpp"

#include "config/tree.hpp"
#include "weights/hub_names.hpp"
#include "weights/model_files.hpp"

namespace netkiln {

std::vector<Value*> base_layers(Value& tree, std::string_view section, std::string_view type) {
  std::vector<Value*> found;
  for (Value& part : tree.items) {
    Value* layers = part.find("layers");
    if (layers == nullptr ||
        (section.empty() ? part.key != "model" && part.key != "batch" : part.key != section)) {
      continue;
    }
    for (Value& layer : layers->items) {
      const std::string& own = type_of(layer)->text;
      if ((type.empty() ? own == "pretrained" || own == "run" : own == type) &&
          layer.find("from") != nullptr) {
        found.push_back(&layer);
      }
    }
  }
  return found;
}

std::string revision_of(const Value& layer) {
  const Value* revision = layer.find("revision");
  return revision != nullptr ? revision->text : "";
}

std::vector<Value*> pretrained_layers(Value& tree) { return base_layers(tree, {}, "pretrained"); }

void pin_pretrained_models(Value& tree) {
  for (Value* layer : base_layers(tree, {}, "run")) {
    Value& from = *layer->find("from");
    from.text = absolute_path(from).text;
    from.expression.clear();
  }
  for (Value* layer : pretrained_layers(tree)) {
    Value& from = *layer->find("from");
    const std::string revision = revision_of(*layer);
    if (is_hexadecimal(revision, sha1_digits)) {
      continue;
    }
    const std::string path = absolute_path(from).text;
    if (std::error_code unreadable;
        std::filesystem::exists(path, unreadable) || !ModelFiles::is_hub_name(from.text)) {
      from.text = path;
      from.expression.clear();
      continue;
    }
    try {
      layer->set("revision", Value::of_text(ModelFiles::open(from.text, revision).commit()));
    } catch (const InputError& error) {
      const Diagnostic& first = error.diagnostics()[0];
      throw InputError(first.message, first.hint, from.place);
    }
  }
}

}  // namespace netkiln
