#pragma once

#include "formats/sniff/column_profile.hpp"

namespace netkiln {

/// For each input, whether it is an id to learn from, since its values are likely to come again: in
/// rows that are split by time, as the id of a thing, or crossed with another, as users are with
/// films. Any other id may name someone whom a model must not know by heart.
std::vector<bool> ids_to_learn(const RawRows& rows, const std::vector<ColumnProfile>& profiles,
                               bool is_split_by_time);

}  // namespace netkiln
