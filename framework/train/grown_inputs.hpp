#pragma once

#include "train/network.hpp"
#include "train/weight_file.hpp"

namespace netkiln {

/// For each node, how the axes of its weights may have grown, where the network's inputs have
/// categories or tokens that the earlier ones lacked. With those changes the model starts by
/// treating them as it did when they were unknown.
std::vector<std::vector<AxisChange>> follow_grown_inputs(const Network& network,
                                                         const Encoding& earlier);

}  // namespace netkiln
