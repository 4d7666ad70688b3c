#pragma once

#include <string>

#include "engine/model.hpp"

namespace netkiln {

/// For predictions, "f32" or "int16". Throws InputError.
Precision inference_precision_named(const std::string& name);

/// Whether training in int16 would be clearly faster on a CPU with AVX2, by the shapes alone.
bool repays_int16(const Model& model, Index batch_rows);

}  // namespace netkiln
