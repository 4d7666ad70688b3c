#pragma once

#include <netkiln/value.hpp>
#include <string>
#include <vector>

/// How the parts of an experiment are written, for trees that are checked or not.
namespace netkiln {

/// The items of a list, none for null, and otherwise the value alone.
std::vector<Value> as_list(Value value);

/// A component's type: the bare name, or a map's `type`. Null if there is none.
const Value* type_of(const Value& component);
/// Turns a bare name into a map of `type`.
void expand_component(Value& component);
/// Turns `{bpe: 4000}` into `{type: bpe, size: 4000}`, and so for `words` and `ngrams`. Returns
/// whether it was written so.
bool expand_tokens(Value& tokens);

/// Each layer's `name`, or else `<type>_<n>`.
std::vector<std::string> layer_names(const std::vector<Value>& layers);

/// A scalar as an absolute path, from the file that wrote it.
Value absolute_path(const Value& scalar);

/// "a map", "'abc'" and so on, for what a message says that it found.
std::string found_text(const Value& value);

std::vector<std::string> split_key_path(std::string_view key_path);
std::string plural_of(const std::string& noun);
std::string joined(const std::vector<std::string>& words, const std::string& separator = ", ");

}  // namespace netkiln
