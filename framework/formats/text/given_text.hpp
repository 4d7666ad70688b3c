#pragma once

#include <netkiln/columns.hpp>
#include <span>

// Lines in memory, as the readers of such files give theirs. Both throw InputError.

namespace netkiln {

/// One text for a language model, whose column is `like`.
RawRows text_of_lines(std::span<const std::string_view> lines, const Column& like,
                      const std::string& source);
/// A sentence for a tagger from each line.
RawRows sentences_of_lines(std::span<const std::string_view> lines, const Column& like,
                           const std::string& source);

}  // namespace netkiln
