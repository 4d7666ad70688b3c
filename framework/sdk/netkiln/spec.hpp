#pragma once

#include <netkiln/option_traits.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace netkiln {

struct Description {
  std::string summary;
  std::vector<Option> options;
};

/// Where a struct declares its options, in `static void describe(Spec<T>&)`.
template <class T>
class Spec {
 public:
  static Description collect() {
    Spec spec;
    T::describe(spec);
    return std::move(spec.description_);
  }

  void summary(std::string text) { description_.summary = std::move(text); }

  /// The default is the field's value in a new T.
  template <class Field, class Owner>
  Option& option(std::string_view name, Field Owner::*field, std::string_view help) {
    return description_.options.emplace_back(
        Option{.name = std::string(name),
               .help = std::string(help),
               .type = OptionTraits<Field>::type(),
               .default_value = OptionTraits<Field>::write(defaults_.*field),
               .assign = [field](void* owner, const Value& value, const Registry& registry) {
                 static_cast<T*>(owner)->*field = OptionTraits<Field>::read(value, registry);
               }});
  }

 private:
  T defaults_{};
  Description description_;
};

template <class T>
concept Described = requires(Spec<T>& spec) {
  T::describe(spec);
};

/// A struct that describes itself is a section: a map with fixed keys.
template <Described T>
struct OptionTraits<T> {
  static OptionType type() {
    return {.form = OptionType::Form::section, .fields = Spec<T>::collect().options};
  }
  static T read(const Value& value, const Registry& registry) {
    T section{};
    assign_options(&section, Spec<T>::collect().options, value, registry);
    return section;
  }
  static Value write(const T& /*section*/) { return Value::map(); }
};

}  // namespace netkiln
