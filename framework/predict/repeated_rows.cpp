#include "predict/repeated_rows.hpp"

#include <algorithm>
#include <cmath>
#include <netkiln/host.hpp>
#include <numeric>

namespace netkiln {
namespace {

constexpr double most_values_compared = 4e9;
constexpr Index values_hashed_at_once = 1 << 16;

/// Of each input, and then of each head's target.
std::vector<Index> widths_of_rows(const Network& network) {
  std::vector<Index> widths;
  for (const InputEncoding& input : network.encoding.inputs) {
    widths.push_back(input.shape().size());
  }
  for (const Head& head : network.heads) {
    widths.push_back(head.target_width());
  }
  return widths;
}

LongArray<std::uint64_t> sorted_row_hashes(const Network& network, const Split& split) {
  const std::vector<Index> widths = widths_of_rows(network);
  const Index inputs = std::ssize(network.encoding.inputs);
  const Index piece = values_hashed_at_once / std::ranges::max(widths) + 1;
  LongArray<std::uint64_t> hashes(split.rows());
  parallel_for((split.rows() + piece - 1) / piece, [&](Index task) {
    std::vector<Index> rows(std::min(piece, split.rows() - task * piece));
    std::iota(rows.begin(), rows.end(), task * piece);
    for (Index part = 0; part < std::ssize(widths); ++part) {
      std::vector<float> room(rows.size() * widths[part]);
      const Tensor values{room.data(), std::ssize(rows), widths[part]};
      if (part < inputs) {
        split.gather_input(part, rows, values);
      } else if (values.width > 0) {
        split.gather_target(part - inputs, rows, values);
      }
      for (Index i = 0; i < values.rows; ++i) {
        const std::string_view bytes(reinterpret_cast<const char*>(values.row(i).data()),
                                     values.row(i).size_bytes());
        hashes[rows[i]] =
            hashes[rows[i]] * 0x9E3779B97F4A7C15U + std::hash<std::string_view>()(bytes);
      }
    }
  });
  std::ranges::sort(hashes);
  return hashes;
}

}  // namespace

std::optional<RepeatedRows> RepeatedRows::find(const Network& network, const Split& training,
                                               const Split& rows) {
  const std::vector<Index> widths = widths_of_rows(network);
  const auto trained = static_cast<double>(training.rows());
  if (trained * std::accumulate(widths.begin(), widths.end(), 0.0) > most_values_compared) {
    return std::nullopt;
  }
  const LongArray<std::uint64_t> known = sorted_row_hashes(network, training);
  const LongArray<std::uint64_t> given = sorted_row_hashes(network, rows);
  RepeatedRows found{std::ranges::count_if(
      given, [&known](std::uint64_t hash) { return std::ranges::binary_search(known, hash); })};
  // A new row repeats a training row about as often as one of those repeats another.
  double chance = 0;
  for (std::size_t i = 0; i < known.size(); ++i) {
    if ((i > 0 && known[i] == known[i - 1]) || (i + 1 < known.size() && known[i] == known[i + 1])) {
      chance += 1 / trained;
    }
  }
  const auto count = static_cast<double>(given.size());
  const double spread =
      std::sqrt(std::max(0.0, count * chance * (1 - chance)) * (1 + 2 * count / trained));
  const auto repeats = static_cast<double>(found.count);
  // Where every row has its like, only the whole of them stands out.
  found.is_beyond_chance = repeats > count * chance + 3 * spread + 0.5 ||
                           (count < 2 * trained && std::ranges::includes(given, known));
  return found;
}

}  // namespace netkiln
