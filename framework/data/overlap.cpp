#include "data/overlap.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

using Keys = LongArray<std::uint64_t>;

/// The sorted keys of the rows that are trained on. `keys_of` gives those of a whole set.
Keys trained_keys(const Dividing& dividing, const Division& division,
                  const std::function<Keys(std::size_t)>& keys_of) {
  Keys known;
  for (std::size_t set = 0; set < (dividing.split.train_on_validation == true ? 2 : 1); ++set) {
    const Keys keys = division[set].empty() ? Keys() : keys_of(set);
    for (const Index row : division[set]) {
      known.push_back(keys.empty() ? 0 : keys[row]);
    }
  }
  std::ranges::sort(known);
  return known;
}

/// Marks the held-out rows whose key is known, and returns how many they are.
Index mark_known(const Keys& known, const Keys& keys, const LongArray<Index>& rows,
                 std::vector<bool>& marks) {
  Index count = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (keys[rows[i]] != 0 && std::ranges::binary_search(known, keys[rows[i]])) {
      marks[i] = true;
      ++count;
    }
  }
  return count;
}

/// Two files may each number their rows from 1, and then equal ids mean nothing.
bool names_groups(const Keys& keys) {
  Keys sorted = keys;
  std::erase(sorted, 0);
  std::ranges::sort(sorted);
  return std::ranges::adjacent_find(sorted) != sorted.end();
}

/// A group that lies at both ends of the file keeps the held-out rows from being one end.
bool is_one_end(const Division& division) {
  const LongArray<Index>& train = division[0];
  return std::ranges::all_of(
      std::span(division).subspan(1), [&train](const LongArray<Index>& rows) {
        return rows.empty() || rows.front() > train.back() || rows.back() < train.front();
      });
}

}  // namespace

Overlap find_overlap(const Dividing& dividing, const Division& division, std::size_t part) {
  const LongArray<Index>& rows = division[part];
  const std::size_t set = dividing.sets[part].raw.count > 0 ? part : 0;
  const std::string name = part == 1 ? "validation" : "test";
  std::vector<bool> marks(rows.size());
  std::vector<std::string> findings;
  const auto& hashes = dividing.copies.hashes;
  const auto row_keys = [&hashes](std::size_t number) { return hashes[number]; };
  if (const Index copies =
          dividing.copies.are_real
              ? mark_known(trained_keys(dividing, division, row_keys), hashes[set], rows, marks)
              : 0) {
    findings.push_back(fmt::format("{} of the {} {} the inputs of a training row",
                                   with_commas(copies), counted(std::ssize(rows), name + " row"),
                                   copies == 1 ? "repeats" : "repeat"));
  }
  const RawRows& train = dividing.sets[0].raw;
  const RawRows& own = dividing.sets[set].raw;
  const Column* group = grouping_column(dividing.split, train);
  const Column* own_group = grouping_column(dividing.split, own);
  if (set > 0 && group != nullptr && own_group != nullptr) {
    const auto group_keys = [&dividing](std::size_t number) {
      const RawRows& raw = dividing.sets[number].raw;
      const Column* column = grouping_column(dividing.split, raw);
      return column != nullptr ? text_hashes(*column, raw.count) : Keys();
    };
    const bool counts = group->role == Column::Role::group || names_groups(group_keys(0));
    if (const Index shared = counts ? mark_known(trained_keys(dividing, division, group_keys),
                                                 group_keys(set), rows, marks)
                                    : 0) {
      findings.push_back(fmt::format("{} of the {} {} the same {} as a training row",
                                     with_commas(shared), counted(std::ssize(rows), name + " row"),
                                     shared == 1 ? "has" : "have",
                                     group->name.empty() ? "group" : in_quotes(group->name)));
    }
  }
  Overlap overlap;
  if (findings.empty()) {
    return overlap;
  }
  LongArray<Index>& unseen = overlap.unseen.emplace();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    unseen.insert(unseen.end(), marks[i] ? 0 : 1, rows[i]);
  }
  for (const std::string& finding : findings) {
    overlap.warnings.push_back(
        {.message = fmt::format("{}, so the {} figures may be too good", finding, name),
         .hint = unseen.empty()
                     ? "no row is left that is new: measure on other rows"
                     : fmt::format("the result also shows {}_unseen, which is the {} that {} new",
                                   name, counted(std::ssize(unseen), "row"),
                                   unseen.size() == 1 ? "is" : "are"),
         .option = name,
         .severity = "warning"});
  }
  return overlap;
}

std::vector<std::string> describe_division(const Dividing& dividing, const Division& division) {
  const SplitSection& split = dividing.split;
  const RowSets& sets = dividing.sets;
  std::vector<std::string> lines;
  const Division own{division[0], sets[1].raw.count > 0 ? LongArray<Index>() : division[1],
                     sets[2].raw.count > 0 ? LongArray<Index>() : division[2]};
  if (own[1].empty() && own[2].empty()) {
    return lines;
  }
  if (!split.by.empty()) {
    lines.push_back(fmt::format("the {} rows by {} are held out",
                                split.method == "first" ? "earliest" : "latest",
                                some_of(split.by)));
  }
  const Column* group = grouping_column(split, sets[0].raw);
  if (group != nullptr && names_groups(text_hashes(*group, sets[0].raw.count))) {
    const bool has_other_files = sets[1].raw.count + sets[2].raw.count > 0;
    lines.push_back(fmt::format(
        "rows {}with the same {} stay in one split{}",
        has_other_files ? "of the training file " : "",
        group->name.empty() ? "group" : in_quotes(group->name),
        is_drawn(split) || !split.by.empty() || is_one_end(own)
            ? ""
            : ", so the held-out rows are not the file's end; split.by holds out the latest"));
  }
  if (dividing.copies.are_real && split.copies != "apart" && is_drawn(split) &&
      names_groups(dividing.copies.hashes[0])) {
    lines.emplace_back("duplicates of a row stay in one split");
  }
  if (!dividing.seen[0].empty()) {
    lines.push_back(fmt::format("{} that an earlier run was trained on cannot be held out",
                                counted(std::ranges::count(dividing.seen[0], true), "row")));
  }
  return lines;
}

}  // namespace netkiln
