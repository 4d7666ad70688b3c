#include "init/doubts.hpp"

#include <fmt/format.h>

#include <chrono>
#include <map>
#include <netkiln/random.hpp>
#include <numeric>
#include <set>

#include "data/copies.hpp"
#include "data/statistics.hpp"

namespace netkiln {
namespace {

std::string written_value(const Column& column, double value) {
  if (column.kind != Column::Kind::date) {
    return fmt::format("{:.15g}", column.cells.type == Cells::Type::f64
                                      ? value
                                      : std::stod(fmt::format("{}", static_cast<float>(value))));
  }
  const std::chrono::year_month_day day{
      std::chrono::sys_days(std::chrono::days(static_cast<Index>(std::floor(value))))};
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
}

/// Those that a SortedSample would take of all.
std::vector<Index> sample_of_rows(Index count) {
  std::vector<Index> rows;
  for (Index row = 0; row < count; row += count / 20'000 + 1) {
    rows.push_back(row);
  }
  return rows;
}

struct ValueAndTarget {
  /// Infinity if it is missing, which can tell as much as a value.
  double value;
  double target;
};

/// How unlike the targets of two rows are by chance.
struct Chance {
  double distance = 0;
  double different_targets = 0;
};

/// Replaces each target by its rank from 0 to 1, so that no far value counts more.
Chance rank_targets(std::vector<ValueAndTarget>& sample, bool has_classes) {
  std::map<double, double> shares;
  for (const ValueAndTarget& row : sample) {
    shares[row.target] += 1 / static_cast<double>(sample.size());
  }
  double same = 0;
  double variance = 0;
  double below = 0;
  for (auto& entry : shares) {
    const double share = entry.second;
    const double rank = entry.second = below + share / 2;
    below += share;
    same += share * share;
    variance += share * (rank - 0.5) * (rank - 0.5);
  }
  for (ValueAndTarget& row : sample) {
    row.target = shares[row.target];
  }
  return {has_classes ? 1 - same : 2 * variance, static_cast<double>(shares.size())};
}

}  // namespace

std::optional<std::pair<std::string, Index>> likely_placeholder(const Column& column, Index rows) {
  const std::vector<double> values = SortedSample(column.cells, sample_of_rows(rows)).distinct;
  const std::size_t count = values.size();
  if (count < 6) {
    return std::nullopt;
  }
  for (const bool is_low : {true, false}) {
    const double end = is_low ? values[0] : values[count - 1];
    const double gap = is_low ? values[1] - end : end - values[count - 2];
    // The gap is wider than all the other values' span. Zero is most often a true amount.
    if (end == 0 || 2 * gap <= values[count - 1] - values[0]) {
      continue;
    }
    Index repeats = 0;
    for (Index row = 0; row < rows; ++row) {
      repeats += column.cells.at(row) == end ? 1 : 0;
    }
    if (repeats >= 3) {
      return std::pair(written_value(column, end), repeats);
    }
  }
  return std::nullopt;
}

bool decides_target(const Column& column, const Column& target, Index rows) {
  std::map<double, double> first_targets;
  std::map<double, Index> counts;
  Index later = 0;
  Index same = 0;
  for (Index row = 0; row < rows; ++row) {
    const double value = target.cells.at(row);
    if (!std::isnan(value) && !std::isnan(column.cells.at(row))) {
      const auto [entry, is_new] = first_targets.try_emplace(column.cells.at(row), value);
      later += is_new ? 0 : 1;
      same += !is_new && entry->second == value ? 1 : 0;
      ++counts[value];
      if (10 * (later - same) > rows) {
        return false;
      }
    }
  }
  double by_chance = 0;
  for (const auto& [value, count] : counts) {
    by_chance += std::pow(static_cast<double>(count) / static_cast<double>(rows), 2);
  }
  return later > 0 &&
         static_cast<double>(later - same) < 0.1 * (1 - by_chance) * static_cast<double>(later);
}

bool is_reading(const Column& column, const Column& target, Index rows) {
  std::map<double, double> by_value;
  Index filled = 0;
  Index runs = 0;
  for (Index row = 0; row < rows && column.kind == Column::Kind::number; ++row) {
    if (!std::isnan(column.cells.at(row)) && !std::isnan(target.cells.at(row))) {
      by_value.try_emplace(column.cells.at(row), target.cells.at(row));
      ++filled;
      runs += row == 0 || column.cells.at(row) != column.cells.at(row - 1) ? 1 : 0;
    }
  }
  // Ids may be numbered by their targets, but then the rows of each mostly lie together.
  if (10 * (runs - std::ssize(by_value)) <= filled - std::ssize(by_value)) {
    return false;
  }
  std::vector<double> targets;
  targets.reserve(by_value.size());
  for (const auto& [value, own] : by_value) {
    targets.push_back(own);
  }
  std::vector<Index> order(targets.size());
  std::iota(order.begin(), order.end(), 0);
  const auto roughness = [&] {
    double sum = 0;
    for (std::size_t i = 1; i < order.size(); ++i) {
      const double step = std::abs(targets[order[i]] - targets[order[i - 1]]);
      sum += target.kind == Column::Kind::number || step == 0 ? step : 1;
    }
    return sum;
  };
  const double between_neighbours = roughness();
  Random(0, "doubts").shuffle(order);
  return between_neighbours < roughness() / 3;
}

std::vector<Index> rows_to_judge(const RawRows& rows, const Column& target) {
  const Copies copies({RowSet{rows, {target}}, RowSet(), RowSet()});
  LongArray<Index> shuffled = all_rows(rows.count);
  Random(0, "doubts").shuffle(shuffled);
  std::set<std::uint64_t> taken;
  std::vector<Index> chosen;
  for (const Index row : shuffled) {
    if (chosen.size() < 20'000 && !std::isnan(target.cells.at(row)) &&
        (!copies.are_real || taken.insert(copies.hashes[0][row]).second)) {
      chosen.push_back(row);
    }
  }
  return chosen;
}

bool gives_target_away(const Column& column, const Column& target, bool has_classes,
                       const std::vector<Index>& rows) {
  std::vector<ValueAndTarget> sample;
  for (const Index row : rows) {
    const double value = column.cells.at(row);
    sample.push_back({std::isnan(value) ? HUGE_VAL : value, target.cells.at(row)});
  }
  const Chance chance = rank_targets(sample, has_classes);
  std::ranges::stable_sort(sample, {}, &ValueAndTarget::value);
  const auto repeats = [&sample](std::size_t i, std::size_t next) {
    return next < sample.size() && sample[next].value == sample[i].value;
  };
  double pairs = 0;
  double distance = 0;
  for (std::size_t i = 1; i < sample.size(); ++i) {
    const bool is_same = sample[i].value == sample[i - 1].value;
    // Rows that have others of their own value are told from those.
    if (!is_same && repeats(i, i + 1) && i > 1 && repeats(i - 1, i - 2)) {
      continue;
    }
    const double step = sample[i].target - sample[i - 1].target;
    ++pairs;
    if (!is_same && column.kind == Column::Kind::text) {
      distance += chance.distance;
    } else {
      distance += has_classes ? (step != 0 ? 1 : 0) : step * step;
    }
  }
  const double by_chance = pairs * chance.distance;
  if (!has_classes) {
    return pairs >= 30 && distance < 0.005 * by_chance;
  }
  // Along a quantity, one class must give way to the next somewhere.
  const double borders = std::min(chance.different_targets - 1, by_chance / 10);
  return by_chance >= 20 && distance - borders < 0.02 * by_chance;
}

}  // namespace netkiln
