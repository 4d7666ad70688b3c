#pragma once

#include <array>
#include <string_view>

#include "data/encoders/encoder.hpp"

namespace netkiln {

inline constexpr Index seconds_in_a_day = 86'400;

/// Something in the calendar that comes round again.
struct Cycle {
  std::string_view name;
  /// What it tells of a date.
  std::string_view gives;
  Index seconds;
  /// It gives the sine and the cosine of the first so many multiples of its angle. With none, it
  /// gives a value for each of its days, of which the date's own is 1.
  Index waves;
  /// How long before 1970 a turn began.
  Index head_start = 0;

  Index width() const { return waves > 0 ? 2 * waves : seconds / seconds_in_a_day; }
  /// What a second adds to the angle of a wave, from 1.
  float pace(Index wave) const;
};

/// Throws std::invalid_argument unless it is day, week or year.
Cycle cycle_named(std::string_view name);
/// Those that these rows' dates go round at least once, and in which they differ.
std::vector<Cycle> cycles_of(const Cells& dates, std::span<const Index> rows);
/// Writes the cycles' values one after another, or zeros for a missing date.
void write_cycles(std::span<const Cycle> cycles, double days, float* out);

}  // namespace netkiln
