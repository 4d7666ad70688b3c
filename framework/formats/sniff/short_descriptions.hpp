#pragma once

#include <string>
#include <vector>

namespace netkiln {

/// "GROCERMART 14053" is nearly unique, as an id is, but has a word that comes again in some of a
/// column's other texts. That of "Order 14053" comes in all, and a mail address has no gap.
bool are_short_descriptions(const std::vector<std::string>& texts);

}  // namespace netkiln
