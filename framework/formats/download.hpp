#pragma once

#include <string>

namespace netkiln {

/// The body at an HTTP or HTTPS address, with a progress bar. Throws std::runtime_error.
std::string download(const std::string& address, const std::string& label, std::size_t most_bytes);

}  // namespace netkiln
