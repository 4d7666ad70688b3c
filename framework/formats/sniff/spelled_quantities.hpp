#pragma once

#include "formats/table/schema.hpp"
#include "formats/typed/typed_column.hpp"

// A typed table's texts are categories unless an option says otherwise. This finds where one
// should.

namespace netkiln {

/// How to read the column, if its first different texts are all dates, all times, or many amounts
/// with a fraction or a unit. Whole numbers that were given as texts are codes.
std::optional<ColumnSchema> find_spelled_quantities(const TypedColumn& column);

/// For `init`: the options that list such columns, and those that are categories by their type.
std::vector<FoundOption> sniff_typed_options(const TypedTable& table);

}  // namespace netkiln
