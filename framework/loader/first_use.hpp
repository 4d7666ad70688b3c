#pragma once

#include <netkiln/layer.hpp>
#include <netkiln/loss.hpp>

namespace netkiln {

// A quick check of a plugin's gradients, with the options that the experiment gives. Built-ins are
// left alone. Only a pass is remembered, beside the build. A failure throws InputError.

/// `setup` is the layer's place in the model. Those are the only shapes that it is sure to accept.
void check_first_use(const Choice<Layer>& layer, const LayerSetup& setup);
void check_first_use(const Choice<Loss>& loss);

}  // namespace netkiln
