#include "judge/intervals.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "train/quantiles.hpp"

namespace netkiln {

Calibration fit_interval_width(const Network& network, Index head, const Split& rows) {
  const Head& own = network.heads[head];
  const Targets& about = own.target.targets;
  const Index width = about.width;
  const double below = about.quantiles.front() < 0.5 ? about.quantiles.front() : 0;
  const double above = about.quantiles.back() > 0.5 ? 1 - about.quantiles.back() : 0;
  // The factor that each target needs, with its weight.
  LongArray<std::pair<float, float>> needs;
  double to_leave_out = 0;
  const auto add = [&](const Answers& answers) {
    const Predictions& batch = answers.heads[head];
    const Rows<const RowScale> scales = answers.feed.targets(head).scales;
    for (Index at = 0; at < batch.rows() * width; ++at) {
      const Index row = at / width;
      const double middle = batch.exact_outputs[at];
      const double low = batch.quantiles(row, at % width);
      const double high = batch.quantiles(row, batch.quantiles.width - width + at % width);
      const double error = batch.exact_targets[at] - middle;
      if (std::isnan(batch.targets(row, 0)) || !std::isfinite(error) || !(high > low)) {
        continue;
      }
      // Nothing can lie below a quantile that is on the floor.
      const bool is_floored =
          !scales.empty() && low <= scales(row / own.positions(), at % width).lowest;
      to_leave_out += batch.weight(row) * (above + (is_floored ? 0 : below));
      if (error > 0 ? above > 0 : error < 0 && below > 0 && !is_floored) {
        needs.emplace_back(std::min(std::abs(error / ((error > 0 ? high : low) - middle)), 1e6),
                           batch.weight(row));
      }
    }
  };
  Evaluator(network).predict(rows, add, true);
  std::ranges::sort(needs, std::greater());
  double factor = 1;
  for (std::size_t i = 0; i < needs.size() && to_leave_out > 0; ++i) {
    factor = needs[i].first;
    to_leave_out -= needs[i].second;
  }
  // Windows that follow each other share most of their steps.
  double trials = 0;
  for (Index row = 0; row < rows.rows(); ++row) {
    const bool follows = row > 0 && rows.file_row(row) == rows.file_row(row - 1) + 1;
    trials += follows && about.is_forecast ? 1 / static_cast<double>(own.positions()) : 1;
  }
  return {static_cast<float>(1 + (std::clamp(factor, 0.4, 4.0) - 1) * trials / (trials + 4)), {}};
}

std::vector<std::string> describe_coverage(const Network& network, const Entries<double>& figures,
                                           const std::string& rows) {
  std::vector<std::string> lines;
  for (const Head& head : network.heads) {
    const std::vector<double>& levels = head.target.targets.quantiles;
    for (const auto& [name, value] : figures) {
      if (name == headed_name(head.name(), "coverage") && levels.size() > 1 && !std::isnan(value)) {
        lines.push_back(fmt::format("{} to {} covers {:.1f}% of {}, and is meant to cover {:.6g}%",
                                    headed_name(head.name(), quantile_name(levels.front())),
                                    quantile_name(levels.back()), 100 * value, rows,
                                    100 * (levels.back() - levels.front())));
      }
    }
  }
  return lines;
}

}  // namespace netkiln
