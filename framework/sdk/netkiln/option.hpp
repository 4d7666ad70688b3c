#pragma once

#include <functional>
#include <netkiln/component.hpp>
#include <optional>
#include <string>
#include <vector>

namespace netkiln {

struct Option;

/// What an option accepts. Checking, help, the schema and the reference all read this.
struct OptionType {
  enum class Form {
    boolean,
    integer,
    number,
    text,
    path,
    duration,
    list,
    map,
    section,
    component,
    any
  };

  Form form = Form::any;
  /// The one type of a list's items or a map's values.
  std::vector<OptionType> element;
  /// A section's keys.
  std::vector<Option> fields;
  Kind component = Kind::layer;
  bool nullable = false;
  /// A list that may be written as one item alone.
  bool bare_item = false;
  /// The length that a list must have, if not 0.
  int length = 0;
};

/// One declared option. Bounds and choices apply to each scalar in it.
struct Option {
  struct Bound {
    double value;
    bool inclusive;
  };

  std::string name;
  std::string help;
  OptionType type;
  Value default_value;
  std::function<void(void* owner, const Value&, const Registry&)> assign;

  bool is_required = false;
  bool allows_clock_time = false;
  std::optional<Bound> lowest = {};
  std::optional<Bound> highest = {};
  /// The only texts allowed.
  std::vector<std::string> choices = {};
  /// Words that may stand in place of the value. The field is an OrWord.
  std::vector<std::string> words = {};

  Option& required();
  Option& above(double bound);
  Option& at_least(double bound);
  Option& below(double bound);
  Option& at_most(double bound);
  Option& one_of(std::vector<std::string> texts);
  Option& or_word(std::string word);
  /// Lets a duration be given in seconds or minutes.
  Option& or_clock_time();
};

/// Sets each field of `owner` from the map `given`, or else from its default.
void assign_options(void* owner, const std::vector<Option>& options, const Value& given,
                    const Registry& registry);

/// A file or folder. Checking makes it absolute, from the file that wrote it.
struct Path {
  std::string text;

  bool empty() const { return text.empty(); }
};

/// One number for both axes of an image, or `[height, width]`.
struct Pair {
  Index height = 0;
  Index width = 0;

  bool operator==(const Pair&) const = default;
};

/// A value, or one of the words declared with `or_word`.
template <class T>
struct OrWord {
  T value{};
  std::string word = {};
};

/// `N steps`, `N epochs`, `N seconds` or `N minutes`.
struct Duration {
  enum class Unit { steps, epochs, seconds };

  double count = 1;
  Unit unit = Unit::epochs;

  /// Throws InputError.
  static Duration parse(const Value& value);
  std::string text() const;
  Index steps(Index steps_per_epoch) const;
};

}  // namespace netkiln
