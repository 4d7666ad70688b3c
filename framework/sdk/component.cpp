#include <netkiln/registry.hpp>

namespace netkiln {

std::string kind_name(Kind kind) {
  constexpr std::array names{"dataset",  "layer",  "initializer", "loss",   "optimizer",
                             "schedule", "metric", "transform",   "logger", "tokenizer"};
  return names.at(static_cast<std::size_t>(kind));
}

AnyChoice::AnyChoice(std::string type) : value_(Value::of_text(std::move(type))) {}

AnyChoice::AnyChoice(Value value, const Registry& registry)
    : value_(std::move(value)), registry_(&registry) {}

const std::string& AnyChoice::type() const {
  const Value* type = value_.find("type");
  return type != nullptr ? type->text : value_.text;
}

const Place& AnyChoice::place(std::string_view option) const {
  for (const Value* value : {value_.find(option), value_.find("type")}) {
    if (value != nullptr && value->place.source) {
      return value->place;
    }
  }
  return value_.place;
}

InputError AnyChoice::locate(const InputError& error, const std::string& prefix) const {
  std::vector<Diagnostic> diagnostics = error.diagnostics();
  for (Diagnostic& diagnostic : diagnostics) {
    if (!diagnostic.place.source) {
      diagnostic.place = place(diagnostic.option);
      diagnostic.message.insert(0, prefix);
    }
  }
  return InputError(std::move(diagnostics));
}

std::unique_ptr<Component> AnyChoice::make(Kind kind) const {
  if (registry_ == nullptr) {
    throw InputError("the " + kind_name(kind) + " '" + type() + "' is made from no declared option",
                     "declare its Choice in describe(), so that netkiln can look the name up");
  }
  const Registration* registration = registry_->find(kind, type());
  if (registration == nullptr) {
    throw InputError("there is no " + kind_name(kind) + " '" + type() + "'",
                     suggest(type(), registry_->names(kind)), place());
  }
  try {
    auto component = registration->create(registration->description.options, value_, *registry_);
    component->validate();
    return component;
  } catch (const InputError& error) {
    throw locate(error, kind_name(kind) + " '" + type() + "': ");
  }
}

}  // namespace netkiln
