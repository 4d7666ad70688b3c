#pragma once

#include <array>
#include <netkiln/columns.hpp>

namespace netkiln {

/// Each name, with a number that its values stay below.
inline constexpr std::array<std::pair<std::string_view, double>, 8> calendar_parts{
    {{"year", 10'000},
     {"quarter", 5},
     {"month", 13},
     {"week", 54},
     {"day", 367},
     {"hour", 25},
     {"minute", 60},
     {"second", 61}}};

/// What a column is good for, judged by its values and its name. It takes the kind that the schema
/// gave, and only `init` asks for it, which writes it down as options.
struct ColumnProfile {
  /// `quantity` is for digits that were read as codes.
  enum class Use { feature, category, quantity, embedded, prose, picture, id, none };

  Use use = Use::feature;
  /// It is a date, or a number that is named like one.
  bool is_time = false;
  /// It is a time of day, or a number that is named like a time but may be a duration.
  bool may_be_time = false;
  /// Which of `calendar_parts` it is named after, or -1.
  int calendar_part = -1;
  /// It goes up by one from row to row.
  bool counts_rows = false;
  /// It is named after things that come again and again, as stores and films do.
  bool names_things = false;
  /// Its texts end as the names of picture files do.
  bool names_pictures = false;
  Index filled = 0;
  /// 0 unless it holds texts or whole numbers.
  Index different = 0;

  bool repeats() const { return different > 0 && filled >= 2 * different; }
  /// It is among the columns of `input`.
  bool is_plain() const {
    return use == Use::feature || use == Use::category || use == Use::quantity;
  }
};

/// `others` is the number of inputs beside it.
ColumnProfile profile_column(const Column& column, Index rows, bool is_first, Index others = 0);

}  // namespace netkiln
