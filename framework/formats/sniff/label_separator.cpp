#include "formats/sniff/label_separator.hpp"

#include <algorithm>
#include <map>
#include <netkiln/shape.hpp>

#include "formats/text/label_lists.hpp"

namespace netkiln {
namespace {

/// Where a label comes among the different cells.
struct LabelPlaces {
  Index cells = 0;
  Index alone = 0;
  Index first = 0;
  Index last = 0;

  /// The parts of "sport/tennis" and of "strongly agree" each keep to their place.
  bool is_free() const {
    return alone > 0 || (first > 0 && first < cells) || (last > 0 && last < cells);
  }
};

bool are_label_lists(const std::vector<std::string>& cells, const std::string& separator) {
  const ListSpelling spelling{separator};
  std::map<std::string, LabelPlaces> labels;
  Index lists = 0;
  Index parts = 0;
  for (const std::string& cell : cells) {
    const std::vector<std::string> own = spelling.split(cell);
    lists += own.size() > 1 ? 1 : 0;
    parts += std::ssize(own);
    for (const std::string& label : own) {
      LabelPlaces& places = labels[label];
      ++places.cells;
      places.alone += own.size() == 1 ? 1 : 0;
      places.first += &label == &own.front() ? 1 : 0;
      places.last += &label == &own.back() ? 1 : 0;
    }
  }
  Index free = 0;
  Index alone = 0;
  for (const auto& [label, places] : labels) {
    free += places.is_free() && places.cells > 1 ? places.cells : 0;
    alone += places.alone > 0 ? places.cells : 0;
  }
  // The words of sentences are free too, but few of them are a whole cell.
  return lists > 0 && labels.size() < cells.size() && 10 * free >= 8 * parts &&
         (separator != " " || (lists > 2 && 10 * alone >= 8 * parts));
}

}  // namespace

std::string sniff_label_separator(const std::vector<std::string>& cells) {
  for (std::string mark : {"|", ";", ",", "#", "+", "/", "&", " "}) {
    const auto has = [&cells](const std::string& part) {
      return std::ranges::count_if(
          cells, [&part](const std::string& cell) { return cell.find(part) != std::string::npos; });
    };
    if (const Index lists = has(mark); lists > 0 && are_label_lists(cells, mark)) {
      for (const std::string& spaced : {' ' + mark + ' ', mark + ' '}) {
        if (2 * has(spaced) > lists) {
          return spaced;
        }
      }
      return mark;
    }
  }
  return "";
}

}  // namespace netkiln
