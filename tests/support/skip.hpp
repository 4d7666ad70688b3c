#pragma once

#include <string>

namespace netkiln::test {

/// Ends a test that cannot run here. It is reported with the reason, and not counted as passed.
[[noreturn]] void skip(const std::string& reason);

}  // namespace netkiln::test
