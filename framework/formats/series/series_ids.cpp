#include "formats/series/series_ids.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "formats/spelling.hpp"

namespace netkiln {
namespace {

bool may_name_series(const Column& column, Index rows) {
  if (column.role != Column::Role::input || column.kind != Column::Kind::number) {
    return column.role == Column::Role::input && column.kind == Column::Kind::text;
  }
  for (Index row = 0; row < rows; ++row) {
    if (const double value = column.cells.at(row); value != std::floor(value)) {
      return false;
    }
  }
  return true;
}

}  // namespace

Index count_different(const std::vector<const Column*>& columns, Index rows) {
  LongArray<std::uint64_t> table(std::bit_ceil(static_cast<std::size_t>(rows + rows / 2 + 1)));
  Index count = 0;
  for (Index row = 0; row < rows; ++row) {
    std::uint64_t hash = 1;
    for (const Column* column : columns) {
      const double value = column->cells.at(row);
      hash = (hash + std::bit_cast<std::uint64_t>(std::isnan(value) ? 0.5 : value + 0.0));
      for (int round = 0; round < 2; ++round) {
        hash = (hash ^ (hash >> 32U)) * 0x9E3779B97F4A7C15U;
      }
    }
    std::size_t slot = (hash >> 24U) & (table.size() - 1);
    hash |= 1U;
    while (table[slot] != 0 && table[slot] != hash) {
      slot = (slot + 1) & (table.size() - 1);
    }
    count += std::exchange(table[slot], hash) == 0 ? 1 : 0;
  }
  return count;
}

std::vector<std::string> find_series_ids(const RawRows& rows, const Column* time) {
  const auto different_with_time = [&](std::vector<const Column*> columns) {
    if (time != nullptr) {
      columns.push_back(time);
    }
    return count_different(columns, rows.count);
  };
  // A few repeated rows are a mistake, of which the caller tells.
  const Index slack = time != nullptr ? rows.count / 200 : 0;
  const Index times = different_with_time({});
  if (time != nullptr && times >= rows.count - rows.count / 20 - 1) {
    return {};
  }
  struct Candidate {
    const Column* column;
    Index values;
    /// The higher, the longer it is kept.
    int rank;
  };
  std::vector<Candidate> candidates;
  for (const Column& column : rows.columns) {
    if (!may_name_series(column, rows.count)) {
      continue;
    }
    const Index values = count_different({&column}, rows.count);
    const bool is_name = column.kind == Column::Kind::text || name_key(column.name).ends_with("id");
    const bool has_most_times = values * times <= 2 * rows.count;
    if (values > 1 && (time == nullptr || 2 * values <= rows.count + 1)) {
      candidates.push_back({&column, values, (is_name ? 1 : 0) + (has_most_times ? 1 : 0)});
    }
  }
  std::vector<const Column*> ids(candidates.size());
  std::ranges::transform(candidates, ids.begin(), &Candidate::column);
  const Index most = different_with_time(ids);
  if (most < rows.count - (time != nullptr ? rows.count / 20 : 0)) {
    return {};
  }
  // Measurements go first, and of two columns that say the same, the later one.
  std::ranges::reverse(candidates);
  std::ranges::stable_sort(candidates, {}, [](const Candidate& each) {
    return std::pair(each.rank, each.rank == 0 ? -each.values : 0);
  });
  for (const Candidate& candidate : candidates) {
    std::vector<const Column*> others = ids;
    std::erase(others, candidate.column);
    const bool is_measurement = candidate.rank == 0 && !others.empty();
    if (!others.empty() &&
        different_with_time(others) >= most - slack - (is_measurement && time != nullptr ? 2 : 0)) {
      ids = others;
    }
  }
  std::vector<std::string> names;
  if (time == nullptr || ids.size() == 1 || 2 * count_different(ids, rows.count) <= rows.count) {
    std::ranges::transform(ids, std::back_inserter(names), &Column::name);
  }
  return names;
}

}  // namespace netkiln
