#pragma once

#include <algorithm>
#include <map>
#include <netkiln/tokenizer.hpp>

namespace netkiln {

using LabelCounts = std::map<std::string, Index>;

/// Adds those that come `least` times or more, the commonest first, until the table has `most`.
inline void add_commonest(const LabelCounts& counts, Index least, Index most, TokenTable& table) {
  std::vector<std::pair<std::string, Index>> sorted;
  std::ranges::copy_if(counts, std::back_inserter(sorted), [least](const auto& each) {
    return each.second >= least && !each.first.empty();
  });
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& each) { return each.second; });
  for (auto each = sorted.begin(); each != sorted.end() && table.size() < most; ++each) {
    table.add(each->first);
  }
}

}  // namespace netkiln
