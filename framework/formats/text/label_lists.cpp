#include "formats/text/label_lists.hpp"

#include <algorithm>

#include "formats/spelling.hpp"

namespace netkiln {
namespace {

char closing_bracket(char opening) { return opening == '(' ? ')' : (opening == '[' ? ']' : '}'); }

bool is_quote_mark(char letter) { return letter == '\'' || letter == '"'; }

/// Round ones count only as Python prints a tuple of texts, since "(none)" is a label.
bool is_in_brackets(std::string_view cell) {
  return cell.size() > 1 &&
         (cell[0] == '[' || cell[0] == '{' ||
          (cell[0] == '(' && (cell[1] == ')' || is_quote_mark(cell[1])))) &&
         cell.back() == closing_bracket(cell[0]);
}

}  // namespace

ListSpelling ListSpelling::of(const std::string& separator, const std::vector<std::string>& cells) {
  const auto list = std::ranges::find_if(
      cells, [](const std::string& cell) { return cell.size() > 2 && is_in_brackets(cell); });
  return {separator, list == cells.end() ? "" : list->substr(0, is_quote_mark((*list)[1]) ? 2 : 1)};
}

std::vector<std::string> ListSpelling::split(std::string_view cell) const {
  const std::string_view mark = trimmed(separator).empty() ? separator : trimmed(separator);
  const bool is_printed = is_in_brackets(cell);
  std::vector<std::string> labels;
  for (cell = is_printed ? cell.substr(1, cell.size() - 2) : cell;
       !(cell = trimmed(cell)).empty();) {
    const std::size_t quoted =
        is_printed && is_quote_mark(cell[0]) ? cell.find(cell[0], 1) : std::string_view::npos;
    const bool is_quoted = quoted != std::string_view::npos;
    const std::size_t end = std::min(cell.find(mark, is_quoted ? quoted : 0), cell.size());
    const std::string_view label =
        is_quoted ? cell.substr(1, quoted - 1) : trimmed(cell.substr(0, end));
    if (!label.empty()) {
      labels.emplace_back(label);
    }
    cell.remove_prefix(std::min(end + mark.size(), cell.size()));
  }
  return labels;
}

std::string ListSpelling::join(const std::vector<std::string>& labels) const {
  const std::string quote = opening.empty() ? "" : opening.substr(1);
  std::string cell;
  for (const std::string& label : labels) {
    cell.append(cell.empty() ? "" : separator).append(quote).append(label).append(quote);
  }
  cell += opening.starts_with('(') && labels.size() == 1 ? "," : "";
  return opening.empty() ? cell : opening[0] + cell + closing_bracket(opening[0]);
}

}  // namespace netkiln
