#include "train/quantiles.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace netkiln {
namespace {

/// `values` has a target's prediction, and then its quantiles, which move outward from it.
void order_quantiles(std::span<const double> levels, double widening, std::span<double> values) {
  const double middle = values[0];
  const std::span<double> own = values.subspan(1);
  const Index first_above = std::ranges::upper_bound(levels, 0.5) - levels.begin();
  double bound = middle;
  for (Index i = first_above; i < std::ssize(levels); ++i) {
    bound = own[i] = std::max(bound, middle + widening * (own[i] - middle));
  }
  bound = middle;
  for (Index i = first_above - 1; i >= 0; --i) {
    bound = own[i] =
        levels[i] == 0.5 ? middle : std::min(bound, middle + widening * (own[i] - middle));
  }
}

/// Stores the values in both widths, and returns the two views.
std::pair<ConstTensor, Rows<const double>> stored_in(std::vector<double> values, Index width,
                                                     std::vector<float>& rounded,
                                                     std::vector<double>& exact) {
  rounded.assign(values.begin(), values.end());
  exact = std::move(values);
  const Index rows = std::ssize(exact) / width;
  return {{rounded.data(), rows, width}, {exact.data(), rows, width}};
}

}  // namespace

Predictions with_scales_and_quantiles(const Head& head, Predictions decoded,
                                      Rows<const RowScale> scales, Head::Decoded& room) {
  const std::vector<double>& levels = head.target.targets.quantiles;
  if (head.meaning != Head::Meaning::numbers || (scales.empty() && levels.empty())) {
    return decoded;
  }
  const Index rows = decoded.rows();
  const Index width = head.target.targets.width;
  // Another loss's further outputs stay where they are.
  const Index kept = levels.empty() ? decoded.outputs.width : width;
  const double widening = head.decision.calibration ? head.decision.calibration->scale : 1;
  std::vector<double> outputs(rows * kept);
  std::vector<double> targets(decoded.targets.empty() ? 0 : rows * width);
  std::vector<double> values(1 + levels.size());
  room.quantiles.resize(rows * width * levels.size());
  const RowScale identity;
  decoded.visit([&](auto given, auto wanted) {
    for (Index row = 0; row < rows; ++row) {
      for (Index i = 0; i < kept; ++i) {
        const RowScale& own = scales.empty() ? identity : scales(row / head.positions(), i % width);
        for (Index level = 0; level < std::ssize(values); ++level) {
          values[level] = given(row, level * width + i) * own.scale + own.offset;
        }
        order_quantiles(levels, widening, values);
        outputs[row * kept + i] = std::max(values[0], own.lowest);
        for (Index level = 0; level < std::ssize(levels); ++level) {
          room.quantiles[(row * levels.size() + level) * width + i] =
              std::max(values[1 + level], own.lowest);
        }
        if (!targets.empty() && i < width) {
          // Scaling there and back must not move a target from the floor that it lies on.
          const double target = wanted(row, i) * own.scale + own.offset;
          const bool is_lowest = std::abs(target - own.lowest) < 1e-6 * std::abs(own.offset);
          targets[row * width + i] = is_lowest ? own.lowest : target;
        }
      }
    }
  });
  std::tie(decoded.outputs, decoded.exact_outputs) =
      stored_in(std::move(outputs), kept, room.outputs, room.exact_outputs);
  if (!targets.empty()) {
    std::tie(decoded.targets, decoded.exact_targets) =
        stored_in(std::move(targets), width, room.targets, room.exact_targets);
  } else {
    decoded.exact_targets = {nullptr, rows, width};
  }
  if (!levels.empty()) {
    decoded.quantiles = {room.quantiles.data(), rows, width * std::ssize(levels)};
  }
  if (!scales.empty()) {
    room.naive_errors.resize(scales.size());
    std::ranges::transform(scales.all(), room.naive_errors.begin(), &RowScale::naive_error);
    decoded.naive_errors = {room.naive_errors.data(), scales.rows, scales.width};
  }
  return decoded;
}

std::string quantile_name(double level) { return fmt::format("q{:.6g}", 100 * level); }

}  // namespace netkiln
