#pragma once

#include <string>
#include <vector>

#include "sweep/study.hpp"

namespace netkiln {

/// A run's whole setting as a flat map of override path to value, with the hashes of its files. It
/// leaves out the seed and the fold.
Value settings_of(const Run& run);
Value settings_of(const Group& group);
/// The part of such a map that says what an experiment's figures mean: its data, split and losses.
Value yardstick_of(const Value& tree);
/// The same text for maps with the same entries in any order.
std::string setting_key(Value setting);

/// The keys that the maps do not all have with the same value.
std::vector<std::string> differing_keys(const std::vector<Value>& maps);
std::vector<std::string> differing_keys(const std::vector<Trial>& trials);

/// Among a study's differences, it says that its settings are language models with other tokens.
inline constexpr const char* predicted_tokens_key = "predicted tokens";
/// Whether that is so of these flat settings.
bool predict_other_tokens(const std::vector<Value>& settings);

/// Reduces each group's parameters, which are its whole setting, to those that tell groups apart,
/// and returns their keys. Options that only come with a different `type` are left out.
std::vector<std::string> keep_telling_settings(std::vector<Group>& groups);

/// A value as people read it in a table. An absent one is "none".
std::string value_text(const Value* value);

/// "learning_rate=0.1, units=50": each key is cut to as much of its end as makes it unique.
/// A variant is its name alone.
std::string setting_text(const Value& parameters, const std::vector<std::string>& keys);

}  // namespace netkiln
