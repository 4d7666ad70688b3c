#pragma once

#include "train/network.hpp"

namespace netkiln {

/// Draws by the experiment's `sampling`, and writes a grid of images to a .png file, or the values
/// to a .npy file. An empty `out` is `samples`, with the ending that suits. Throws InputError.
void save_samples(const Experiment& experiment, const Network& network, Index count, Index seed,
                  std::filesystem::path out);

}  // namespace netkiln
