#pragma once

#include <netkiln/option_traits.hpp>
#include <string>
#include <vector>

namespace netkiln {

/// This build and this CPU: all that can change the bits of a result.
Entries<std::string> current_platform();

/// A line such as "cpu: A, now B" for each entry that differs.
std::vector<std::string> platform_changes(const Entries<std::string>& before,
                                          const Entries<std::string>& now);

/// Whether a portable run has the same bytes on both.
bool have_same_portable_arithmetic(const Entries<std::string>& one,
                                   const Entries<std::string>& other);

/// netkiln's own commit. The build writes this function.
const char* source_commit();

}  // namespace netkiln
