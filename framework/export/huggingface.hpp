#pragma once

#include <filesystem>

#include "train/network.hpp"

namespace netkiln {

/// Writes the network's pretrained layer, as it has been tuned, into a new folder that transformers
/// or timm opens. With `as_adapter`, only LoRA's weights, for PEFT. Throws InputError.
void export_huggingface(const Network& network, const std::filesystem::path& out, bool as_adapter);

}  // namespace netkiln
