#pragma once

#include <concepts>
#include <netkiln/option.hpp>
#include <utility>

namespace netkiln {

/// How a field's C++ type is described, read from a checked value, and written as a default.
template <class T>
struct OptionTraits;

/// A map with keys of the user's choosing, in their written order.
template <class T>
using Entries = std::vector<std::pair<std::string, T>>;

#define NETKILN_DECLARE_OPTION_TYPE(Type)                           \
  template <>                                                       \
  struct OptionTraits<Type> {                                       \
    static OptionType type();                                       \
    static Type read(const Value& value, const Registry& registry); \
    static Value write(const Type& field);                          \
  }

NETKILN_DECLARE_OPTION_TYPE(bool);
NETKILN_DECLARE_OPTION_TYPE(int);
NETKILN_DECLARE_OPTION_TYPE(Index);
NETKILN_DECLARE_OPTION_TYPE(float);
NETKILN_DECLARE_OPTION_TYPE(double);
NETKILN_DECLARE_OPTION_TYPE(std::string);
NETKILN_DECLARE_OPTION_TYPE(Path);
NETKILN_DECLARE_OPTION_TYPE(Pair);
NETKILN_DECLARE_OPTION_TYPE(Shape);
NETKILN_DECLARE_OPTION_TYPE(Duration);
NETKILN_DECLARE_OPTION_TYPE(Value);

#undef NETKILN_DECLARE_OPTION_TYPE

template <class T>
struct OptionTraits<std::optional<T>> {
  static OptionType type() {
    OptionType type = OptionTraits<T>::type();
    type.nullable = true;
    return type;
  }
  static std::optional<T> read(const Value& value, const Registry& registry) {
    return value.is_null() ? std::nullopt : std::optional(OptionTraits<T>::read(value, registry));
  }
  static Value write(const std::optional<T>& field) {
    return field ? OptionTraits<T>::write(*field) : Value{};
  }
};

template <class T>
struct OptionTraits<std::vector<T>> {
  static OptionType type() {
    return {
        .form = OptionType::Form::list, .element = {OptionTraits<T>::type()}, .bare_item = true};
  }
  static std::vector<T> read(const Value& value, const Registry& registry) {
    std::vector<T> field;
    if (!value.is_list() && !value.is_null()) {
      field.push_back(OptionTraits<T>::read(value, registry));
      return field;
    }
    for (const Value& item : value.items) {
      field.push_back(OptionTraits<T>::read(item, registry));
    }
    return field;
  }
  static Value write(const std::vector<T>& field) {
    Value list = Value::list();
    for (const T& item : field) {
      list.items.push_back(OptionTraits<T>::write(item));
    }
    return list;
  }
};

template <class T>
struct OptionTraits<Entries<T>> {
  static OptionType type() {
    return {.form = OptionType::Form::map, .element = {OptionTraits<T>::type()}};
  }
  static Entries<T> read(const Value& value, const Registry& registry) {
    Entries<T> field;
    for (const Value& item : value.items) {
      field.emplace_back(item.key, OptionTraits<T>::read(item, registry));
    }
    return field;
  }
  static Value write(const Entries<T>& field) {
    Value map = Value::map();
    for (const auto& [key, item] : field) {
      map.set(key, OptionTraits<T>::write(item));
    }
    return map;
  }
};

/// A checked value is of kind `text` exactly when it is one of the words.
template <class T>
struct OptionTraits<OrWord<T>> {
  static OptionType type() { return OptionTraits<T>::type(); }
  static OrWord<T> read(const Value& value, const Registry& registry) {
    if (value.kind == Value::Kind::text) {
      return {.word = value.text};
    }
    return {.value = OptionTraits<T>::read(value, registry)};
  }
  static Value write(const OrWord<T>& field) {
    return field.word.empty() ? OptionTraits<T>::write(field.value) : Value::of_text(field.word);
  }
};

/// A choice whose default is empty may be left out.
template <class Interface>
struct OptionTraits<Choice<Interface>> {
  static OptionType type() {
    return {.form = OptionType::Form::component, .component = Interface::kind};
  }
  static Choice<Interface> read(const Value& value, const Registry& registry) {
    return {value, registry};
  }
  static Value write(const Choice<Interface>& field) { return field.value(); }
};

}  // namespace netkiln
