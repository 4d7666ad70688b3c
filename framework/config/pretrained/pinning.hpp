#pragma once

#include <netkiln/value.hpp>

namespace netkiln {

/// The `pretrained` layers of a checked experiment.
std::vector<Value*> pretrained_layers(Value& tree);
/// Empty if one of those has none.
std::string revision_of(const Value& layer);

/// The layers of a type within a section, `model` or `batch`. Empty words stand for both sections,
/// and for both `pretrained` and `run`, whose weights lie outside the run.
std::vector<Value*> base_layers(Value& tree, std::string_view section = {},
                                std::string_view type = {});

/// Makes each of those mean the same files from anywhere and at any time: a folder becomes
/// absolute, and a name on the hub gets its commit. Throws InputError.
void pin_pretrained_models(Value& tree);

}  // namespace netkiln
