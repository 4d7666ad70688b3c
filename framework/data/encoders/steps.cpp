#include <fmt/format.h>

#include "data/encoders/kinds.hpp"
#include "support/messages.hpp"

namespace netkiln {

LengthGather StepEncoder::bind_lengths(const Column& cells) const {
  return [cells, most = column_.shape[0]](std::span<const Index> rows, std::span<Index> lengths) {
    std::ranges::transform(rows, lengths.begin(),
                           [&](Index row) { return std::min(cells.length(row), most); });
  };
}

void StepEncoder::review(const Column& cells, Index count, Index first_row,
                         Surprises& found) const {
  const Index most = column_.shape[0];
  for (Index row = 0; row < count; ++row) {
    const Index length = cells.length(row);
    if (length > most) {
      found.add(first_row + row, "");
      found.amount += length - most;
    } else if (length < most && !is_uneven()) {
      throw InputError(fmt::format("row {} has {}, but the model takes {} in every row",
                                   first_row + row + 1, counted(length, "step"), most),
                       "for other lengths, train with '@equalLength false' in the file");
    }
  }
}

std::string StepEncoder::explain(const Surprises& found) const {
  const char* step = column_.kind == Column::Kind::prose ? "token" : "step";
  return fmt::format("{} is longer than the context of {} in {}, first in row {}; {} cut off",
                     in_quotes(column_.name), counted(column_.shape[0], step),
                     counted(found.count, "row"), found.rows[0] + 1,
                     counted(found.amount, step) + (found.amount == 1 ? " was" : " were"));
}

}  // namespace netkiln
