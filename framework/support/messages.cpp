#include "support/messages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "support/console.hpp"
#include "support/spill.hpp"
#include "support/text.hpp"

namespace netkiln {

InputError file_error(const std::string& file, Index line, std::string message, std::string hint) {
  const auto number = static_cast<int>(std::min<Index>(line, std::numeric_limits<int>::max()));
  return InputError(std::move(message), std::move(hint),
                    {std::make_shared<const Source>(Source{file, "", ""}), number});
}

std::string shown(std::string_view text) {
  std::size_t end = std::min<std::size_t>(text.size(), 60);
  while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) {
    --end;
  }
  std::string line = printable(text.substr(0, end));
  std::ranges::replace(line, '\n', ' ');
  return end < text.size() ? line + "…" : line;
}

std::string in_quotes(std::string_view text) { return '\'' + shown(text) + '\''; }

std::string some_of(const std::vector<std::string>& texts, std::size_t most) {
  std::string list;
  for (std::size_t i = 0; i < std::min(texts.size(), most); ++i) {
    list += (i == 0 ? "" : ", ") + in_quotes(texts[i]);
  }
  return texts.size() > most ? fmt::format("{} and {} more", list, texts.size() - most) : list;
}

std::string counted(Index count, const std::string& one, const std::string& many) {
  const std::string plural = many.empty() ? one + 's' : many;
  return with_commas(count) + ' ' + (count == 1 ? one : plural);
}

void require_memory(double bytes, const std::string& file) {
  // The disk is asked only about data that is large.
  if (bytes > least_spilled_bytes && bytes > room_for_data()) {
    throw file_error(file, 0,
                     fmt::format("the data needs {}, and there is room for {}", format_bytes(bytes),
                                 format_bytes(room_for_data())),
                     "use fewer or smaller rows, or set XDG_CACHE_HOME to a larger disk");
  }
}

}  // namespace netkiln
