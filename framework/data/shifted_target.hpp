#pragma once

#include <netkiln/columns.hpp>
#include <span>

namespace netkiln {

/// The input, if there is one, of whose later steps these rows' targets are a copy; or else empty.
std::string input_shifted_in(const Column& target, const RawRows& data,
                             std::span<const Index> rows);

}  // namespace netkiln
