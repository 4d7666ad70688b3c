#pragma once

#include <string>

namespace netkiln::onednn {

/// Such as "2.6.3".
std::string version();

}  // namespace netkiln::onednn
