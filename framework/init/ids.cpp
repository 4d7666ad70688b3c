#include "init/ids.hpp"

#include <algorithm>
#include <cmath>

#include "init/doubts.hpp"

namespace netkiln {
namespace {

constexpr Index least_ids = 10;
constexpr std::size_t most_ids_compared = 16;

Index different_pairs(const Column& one, const Column& other, Index rows) {
  std::vector<std::pair<double, double>> pairs;
  for (Index row = 0; row < rows; ++row) {
    if (const std::pair pair(one.cells.at(row), other.cells.at(row));
        !std::isnan(pair.first) && !std::isnan(pair.second)) {
      pairs.push_back(pair);
    }
  }
  std::ranges::sort(pairs);
  return std::unique(pairs.begin(), pairs.end()) - pairs.begin();
}

}  // namespace

std::vector<bool> ids_to_learn(const RawRows& rows, const std::vector<ColumnProfile>& profiles,
                               bool is_split_by_time) {
  const std::vector<const Column*> columns = rows.with(Column::Role::input);
  std::vector<bool> learned(profiles.size());
  std::vector<std::size_t> ids;
  for (std::size_t i = 0; i < profiles.size(); ++i) {
    const ColumnProfile& profile = profiles[i];
    const bool is_id = profile.use == ColumnProfile::Use::id;
    learned[i] = is_id && profile.repeats() && (is_split_by_time || profile.names_things);
    // A target that is one and the same in all of someone's rows is a fact about that someone.
    if ((is_id || profile.names_things || profile.use == ColumnProfile::Use::embedded) &&
        profile.repeats() && profile.different >= least_ids && ids.size() < most_ids_compared &&
        !decides_target(*columns[i], *rows.find(Column::Role::target), rows.count)) {
      ids.push_back(i);
    }
  }
  for (const std::size_t one : ids) {
    for (const std::size_t other : ids) {
      // Where one lies within the other, as visits do within patients, each of its values has one.
      const Index most = std::max(profiles[one].different, profiles[other].different);
      if (one < other &&
          2 * different_pairs(*columns[one], *columns[other], rows.count) >= 3 * most) {
        const auto is_id = [&](std::size_t i) { return profiles[i].use == ColumnProfile::Use::id; };
        learned[one] = learned[one] || is_id(one) || is_id(other);
        learned[other] = learned[other] || is_id(one) || is_id(other);
      }
    }
  }
  return learned;
}

}  // namespace netkiln
