#pragma once

#include <netkiln/expansion.hpp>

namespace netkiln::formula {

/// A built-in layer as a formula on its own parameters, for use within a recurrent step, where no
/// layer's passes can run. Throws InputError for a layer that has none.
Expression inlined_layer(const Choice<Layer>& choice, Expansion& expansion);

}  // namespace netkiln::formula
