#pragma once

#include <array>
#include <memory>
#include <netkiln/value.hpp>
#include <string>
#include <string_view>

namespace netkiln {

enum class Kind {
  dataset,
  layer,
  initializer,
  loss,
  optimizer,
  schedule,
  metric,
  transform,
  logger,
  tokenizer
};

inline constexpr std::array all_kinds{
    Kind::dataset,  Kind::layer,  Kind::initializer, Kind::loss,   Kind::optimizer,
    Kind::schedule, Kind::metric, Kind::transform,   Kind::logger, Kind::tokenizer};

std::string kind_name(Kind kind);

/// The base of everything that an experiment names by `type`. Its fields are its options.
struct Component {
  virtual ~Component() = default;

  /// Checks options against each other, and throws InputError.
  virtual void validate() const {}
};

class Registry;

/// A component as an experiment chose it: a type and its options.
class AnyChoice {
 public:
  AnyChoice() = default;
  /// A default, such as `Choice<Initializer> weight_init{"kaiming_normal"}`.
  explicit AnyChoice(std::string type);
  /// `value` is a type's name, or a map of `type` and options. The registry must outlive this.
  AnyChoice(Value value, const Registry& registry);

  explicit operator bool() const { return !value_.is_null(); }
  const std::string& type() const;
  const Value& value() const { return value_; }
  /// False for a default that no `describe` has declared, which `make` refuses.
  bool has_registry() const { return registry_ != nullptr; }
  const Registry& registry() const { return *registry_; }
  /// Where `option` was written, or failing that the component itself.
  const Place& place(std::string_view option = {}) const;
  /// The same mistakes, each with a place in this component and with `prefix` before its message.
  InputError locate(const InputError& error, const std::string& prefix = {}) const;

 protected:
  std::unique_ptr<Component> make(Kind kind) const;

 private:
  Value value_;
  const Registry* registry_ = nullptr;
};

template <class Interface>
class Choice : public AnyChoice {
 public:
  using AnyChoice::AnyChoice;

  /// A new, validated instance.
  std::unique_ptr<Interface> make() const {
    return std::unique_ptr<Interface>(
        static_cast<Interface*>(AnyChoice::make(Interface::kind).release()));
  }
};

}  // namespace netkiln
