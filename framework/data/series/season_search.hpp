#pragma once

#include "data/windows/stretches.hpp"

namespace netkiln {

/// The steps after which a table's series tend to repeat themselves, or 0: by the calendar, or else
/// as the first target's values in these stretches show.
Index season_of(const RawRows& rows, const std::vector<Stretch>& stretches);

/// Whether daily values follow the year, and not the week.
bool follows_the_year(const Cells& values, const std::vector<Stretch>& stretches);

}  // namespace netkiln
