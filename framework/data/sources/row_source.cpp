#include "data/sources/row_source.hpp"

#include "data/sources/dialogue.hpp"

namespace netkiln {

const RowSource& source_of(const RawRows& rows) {
  if (const Column* target = rows.find(Column::Role::target);
      target != nullptr && target->tokens.is_dialogue) {
    return dialogue_source();
  }
  if (rows.timeline.window == 0) {
    return plain_rows_source();
  }
  return rows.timeline.horizon == 0 ? text_source() : series_source();
}

const RowSource& source_of(const Encoding& encoding) {
  if (is_dialogue(encoding)) {
    return dialogue_source();
  }
  if (encoding.forecast) {
    return series_source();
  }
  return !encoding.inputs.empty() && encoding.is_language() ? text_source() : plain_rows_source();
}

}  // namespace netkiln
