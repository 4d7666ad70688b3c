#pragma once

#include <string_view>
#include <vector>

namespace netkiln {

/// False if a sample of the texts has much of another script, or of another language's commonest
/// words.
bool seems_english(const std::vector<std::string_view>& texts);

}  // namespace netkiln
