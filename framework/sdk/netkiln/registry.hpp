#pragma once

#include <deque>
#include <netkiln/spec.hpp>
#include <string>
#include <type_traits>

namespace netkiln {

template <class Function>
class ElementwiseLayer;

struct Registration {
  Kind kind;
  std::string name;
  Description description;
  std::function<std::unique_ptr<Component>(const std::vector<Option>&, const Value&,
                                           const Registry&)>
      create;
  /// The plugin file that it came from, or the experiment's `modules`; empty for a built-in.
  std::string origin = {};
};

class Registry {
 public:
  Registry() = default;
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;

  /// T derives from one of the interfaces, or has `value` and `derivative` (an element-wise layer).
  template <class T>
  void add(std::string name) {
    using Made = std::conditional_t<std::is_base_of_v<Component, T>, T, ElementwiseLayer<T>>;
    add({Made::kind, std::move(name), Spec<T>::collect(),
         [](const std::vector<Option>& options, const Value& given,
            const Registry& registry) -> std::unique_ptr<Component> {
           T configured{};
           assign_options(&configured, options, given, registry);
           return std::make_unique<Made>(std::move(configured));
         }});
  }

  /// A plugin's takes the place of a built-in of its name. Any other clash throws InputError.
  void add(Registration registration);
  /// Marks what is added from now on as coming from this plugin file.
  void set_origin(std::string origin) { origin_ = std::move(origin); }

  const Registration* find(Kind kind, std::string_view name) const;
  /// In alphabetical order.
  std::vector<std::string> names(Kind kind) const;
  const std::deque<Registration>& all() const { return registrations_; }

 private:
  std::deque<Registration> registrations_;
  std::string origin_;
};

/// Adds every built-in component.
void add_builtins(Registry& registry);

}  // namespace netkiln

/// A built-in's entry point. `id` is its line in plugins/CMakeLists.txt with `_` for `/`.
#define NETKILN_BUILTIN(id, registry) void netkiln_add_##id(::netkiln::Registry&(registry))
