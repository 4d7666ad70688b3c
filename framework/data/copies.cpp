#include "data/copies.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <netkiln/host.hpp>

#include "data/statistics.hpp"
#include "formats/spelling.hpp"

namespace netkiln {
namespace {

using RowHash = std::uint64_t;

/// With fewer different rows than this, the rows are cases of a few kinds.
constexpr Index least_different_rows = 8;
/// So are a few more, such as towns, if each comes often and with other targets.
constexpr Index most_kinds = 100;
constexpr Index least_rows_of_kind = 8;
/// Rare repeats with other targets are different things that look alike, such as new customers.
constexpr double rare_pairs_per_row = 0.02;
constexpr double most_times_chance = 4;
constexpr double least_share_with_same_target = 0.75;
/// In deviations: two measurements of one thing are this near, and few random pairs are.
constexpr double same_number = 0.3;

RowHash mixed(RowHash hash, RowHash value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
  return (hash ^ (hash >> 29U)) * 0xBF58476D1CE4E5B9U + 1;
}

/// Many tokenizers see neither letter case nor the spaces between words.
RowHash hash_of_words(std::string_view text) {
  std::string words = folded(text);
  std::erase_if(words, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
  return std::hash<std::string>()(words);
}

/// Two files number their texts differently, and may keep their numbers in other widths.
class ColumnHasher {
 public:
  ColumnHasher(const Column& column, bool is_wide, bool folds_prose = false)
      : column_(column),
        is_wide_(is_wide),
        folds_(folds_prose && column.kind == Column::Kind::prose && !column.tokens.is_cut),
        width_(column.shape.size()) {
    for (const std::string& text : column.texts) {
      texts_.push_back(std::hash<std::string>()(text));
    }
  }

  RowHash of(Index row) const {
    const Cells& cells = column_.cells;
    if (folds_) {
      return hash_of_words(column_.prose(row));
    }
    if (const bool has_steps = column_.has_steps(); has_steps || width_ > 1) {
      const Index first = (has_steps ? column_.start(row) : row) * cells.stride;
      const Index width = has_steps ? column_.length(row) * cells.stride : width_;
      return cells.visit([&](const auto* values) {
        return std::hash<std::string_view>()(
            {reinterpret_cast<const char*>(values + first), width * sizeof(*values)});
      });
    }
    return of_value(cells.at(row));
  }

  /// Mixes in the rows from `first` on.
  void add_to(std::span<RowHash> hashes, Index first) const {
    const bool is_one_value = width_ == 1 && !column_.has_steps();
    column_.cells.visit([&](const auto* values) {
      for (Index row = first; RowHash & hash : hashes) {
        hash = mixed(hash, is_one_value ? of_value(values[row * column_.cells.stride]) : of(row));
        ++row;
      }
    });
  }

 private:
  RowHash of_value(double value) const {
    if (std::isnan(value)) {
      return 0;
    }
    return column_.kind == Column::Kind::text
               ? texts_[static_cast<Index>(value)]
               : std::bit_cast<RowHash>((is_wide_ ? value : static_cast<float>(value)) + 0.0) + 1;
  }

  const Column& column_;
  bool is_wide_;
  bool folds_;
  Index width_;
  std::vector<RowHash> texts_;
};

LongArray<RowHash> hash_rows(const std::vector<const Column*>& columns,
                             const std::vector<const Column*>& like, Index count,
                             bool folds_prose) {
  LongArray<RowHash> hashes(count);
  std::vector<ColumnHasher> hashers;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    hashers.emplace_back(*columns[i], like[i]->cells.type == Cells::Type::f64, folds_prose);
  }
  constexpr Index piece = 256;
  parallel_for((count + piece - 1) / piece, [&](Index part) {
    const Index first = part * piece;
    for (const ColumnHasher& hasher : hashers) {
      hasher.add_to({&hashes[first], static_cast<std::size_t>(std::min(piece, count - first))},
                    first);
    }
  });
  return hashes;
}

/// How many pairs of the values are equal.
template <class T>
double equal_pairs(LongArray<T> values) {
  std::ranges::sort(values);
  double pairs = 0;
  for (std::size_t i = 1, run = 0; i < values.size(); ++i) {
    run = values[i] == values[i - 1] ? run + 1 : 0;
    pairs += static_cast<double>(run);
  }
  return pairs;
}

/// Up to 20,000 rows that all differ.
LongArray<Index> different_rows(const LongArray<RowHash>& hashes) {
  LongArray<std::pair<RowHash, Index>> sorted;
  for (Index row = 0; row < std::ssize(hashes); ++row) {
    sorted.emplace_back(hashes[row], row);
  }
  std::ranges::sort(sorted);
  LongArray<Index> rows;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (i == 0 || sorted[i].first != sorted[i - 1].first) {
      rows.push_back(sorted[i].second);
    }
  }
  // The order of hashes is the standard library's, and must decide nothing.
  std::ranges::sort(rows);
  const std::size_t stride = rows.size() / 20'000 + 1;
  for (std::size_t i = 0; i < rows.size(); i += stride) {
    rows[i / stride] = rows[i];
  }
  rows.resize((rows.size() + stride - 1) / stride);
  return rows;
}

/// The chance that two rows agree if their columns are independent, or else anything below `least`.
double chance_to_agree(const RawRows& raw, const LongArray<Index>& rows, double least) {
  const auto count = static_cast<double>(rows.size());
  double chance = 1;
  for (const Column* column : raw.with(Column::Role::input)) {
    chance = column->has_steps() ? 0 : chance;
    for (Index i = 0; i < column->shape.size() && chance > 0 && chance >= least; ++i) {
      LongArray<RowHash> values;
      values.reserve(rows.size());
      for (const Index row : rows) {
        values.push_back(std::bit_cast<RowHash>(column->cells.at(row, i)));
      }
      chance *= (2 * equal_pairs(std::move(values)) + count) / (count * count);
    }
  }
  return chance;
}

/// Of the pairs of rows with the same inputs, the share whose first target is alike too.
double share_with_same_target(const RowSets& sets,
                              const std::array<LongArray<RowHash>, 3>& hashes) {
  // A picture's classes are numbered as they come, so they do not compare across files.
  const auto& targets = sets[0].targets;
  const auto first = std::ranges::find_if(targets, [](const Column& column) {
    return column.cells.data != nullptr && column.shape.size() == 1;
  });
  if (first == targets.end()) {
    return 1;
  }
  LongArray<std::pair<RowHash, double>> rows;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    for (Index row = 0; row < sets[i].raw.count; ++row) {
      const Column& column = sets[i].targets[first - targets.begin()];
      const double value = column.cells.at(row);
      const bool is_text = column.kind == Column::Kind::text && !std::isnan(value);
      rows.emplace_back(hashes[i][row], is_text ? static_cast<double>(std::hash<std::string>()(
                                                      column.texts[static_cast<Index>(value)]))
                                                : value);
    }
  }
  const RunningMoments moments = moments_of(first->cells, all_rows(sets[0].raw.count));
  const double reach = first->kind == Column::Kind::text ? 0 : same_number * moments.deviation();
  std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first; });
  double pairs = 0;
  double alike = 0;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (rows[i].first == rows[i - 1].first) {
      ++pairs;
      alike += std::abs(rows[i].second - rows[i - 1].second) > reach ? 0 : 1;
    }
  }
  return alike / pairs;
}

}  // namespace

Copies::Copies(const RowSets& sets, bool folds_prose) {
  LongArray<RowHash> inputs;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    hashes[i] = hash_rows(sets[i].raw.with(Column::Role::input),
                          sets[0].raw.with(Column::Role::input), sets[i].raw.count, folds_prose);
    inputs.insert(inputs.end(), hashes[i].begin(), hashes[i].end());
  }
  const auto count = static_cast<double>(inputs.size());
  const double pairs = equal_pairs(std::move(inputs));
  if (pairs == 0) {
    return;
  }
  const LongArray<Index> different = different_rows(hashes[0]);
  const double most_chance = pairs / (count * (count - 1) / 2) / most_times_chance;
  const Index kinds = std::ssize(different);
  const bool may_be_lookalikes =
      (kinds <= most_kinds && sets[0].raw.count >= least_rows_of_kind * kinds) ||
      pairs < rare_pairs_per_row * count;
  are_real = kinds >= least_different_rows &&
             (!may_be_lookalikes ||
              share_with_same_target(sets, hashes) >= least_share_with_same_target) &&
             chance_to_agree(sets[0].raw, different, most_chance) < most_chance;
}

Copies copies_by_rule(const RowSets& sets, std::string_view rule) {
  Copies copies(sets, rule == "together");
  if (copies.are_real && rule == "same_target") {
    copies.are_real = share_with_same_target(sets, copies.hashes) >= least_share_with_same_target;
  }
  return copies;
}

LongArray<RowHash> text_hashes(const Column& column, Index rows) {
  const ColumnHasher hasher(column, false);
  LongArray<RowHash> hashes(rows);
  for (Index row = 0; row < rows; ++row) {
    hashes[row] = hasher.of(row);
  }
  return hashes;
}

}  // namespace netkiln
