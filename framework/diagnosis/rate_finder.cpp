#include "diagnosis/rate_finder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>
#include <netkiln/portable.hpp>

#include "diagnosis/replay.hpp"

namespace netkiln {
namespace {

/// The search ends once the loss is so many times the first steps'.
constexpr double blown_up = 4;
constexpr Index opening_steps = 10;

struct RisingRate : Schedule {
  RateSearch search;
  /// The optimizer's own, to which its groups' rates keep their ratio.
  double own_rate = 0;

  double at(Index step) const {
    return search.from *
           portable::pow(search.to / search.from,
                         static_cast<double>(step) / static_cast<double>(search.steps - 1));
  }
  double rate(const Progress& progress, const State& /*state*/) const override {
    return at(progress.step) * (own_rate > 0 ? progress.learning_rate / own_rate : 1);
  }
};

double mean_loss(std::span<const RateCurve::Point> points) {
  double sum = 0;
  for (const RateCurve::Point& point : points) {
    sum += point.loss;
  }
  return sum / static_cast<double>(points.size());
}

/// The deviation of one batch's loss, from the gaps between neighbours up to `last`.
double batch_noise(const std::vector<RateCurve::Point>& points, std::size_t last) {
  double squares = 0;
  for (std::size_t i = 1; i <= last; ++i) {
    squares += (points[i].loss - points[i - 1].loss) * (points[i].loss - points[i - 1].loss);
  }
  return std::sqrt(squares / static_cast<double>(2 * std::max<std::size_t>(last, 1)));
}

void choose_rate(RateCurve& curve, Index reach) {
  std::vector<RateCurve::Point>& points = curve.points;
  for (Index i = 0; i < std::ssize(points); ++i) {
    const Index first = std::max<Index>(i - reach, 0);
    points[i].smoothed = mean_loss(
        std::span(points).subspan(first, std::min(i + reach + 1, std::ssize(points)) - first));
  }
  curve.lowest = std::ranges::min_element(points, {}, &RateCurve::Point::smoothed) - points.begin();
  const double start =
      mean_loss(std::span(points).first(std::max<std::size_t>(curve.lowest / 4, 1)));
  const double fall = start - points[curve.lowest].smoothed;
  const double noise =
      batch_noise(points, curve.lowest) / std::sqrt(static_cast<double>(2 * reach + 1));
  if (fall <= 5 * noise || fall <= 0.02 * std::abs(start)) {
    return;
  }
  // The least loss comes when the rate is about to do harm, and is the work of the rates before.
  constexpr double margin = 10;
  curve.suggestion =
      Value::of_text(fmt::format("{:.1g}", points[curve.lowest].rate / margin)).number();
}

}  // namespace

RateCurve find_learning_rate(const Experiment& experiment, PreparedData data,
                             const RateSearch& search) {
  Experiment plain = without_logging(experiment);
  plain.training.early_stopping.reset();
  // A short batch's loss would be noisier than the others.
  const OrWord<Index>& batch = plain.training.batch_size;
  plain.training.drop_last = plain.training.drop_last || batch.value <= data.train().rows();
  Setup setup = set_up(plain, std::move(data));
  RisingRate schedule;
  schedule.search = search;
  schedule.own_rate = experiment.optimizer.make()->learning_rate;
  Training training(setup, {.schedule = &schedule});
  ProgressBar bar("searching", search.steps, "steps");
  RateCurve curve;
  while (training.step() < search.steps && !curve.blew_up) {
    try {
      training.advance();
    } catch (const Divergence&) {
      curve.blew_up = true;
      break;
    }
    bar.set(training.step());
    curve.points.push_back({schedule.at(training.step() - 1), training.batch_loss()});
    const std::span<const RateCurve::Point> points = curve.points;
    const double opening =
        std::ranges::max(points.first(std::min<std::size_t>(opening_steps, points.size())), {},
                         &RateCurve::Point::loss)
            .loss;
    curve.blew_up = points.back().loss > opening + (blown_up - 1) * std::abs(opening);
  }
  if (curve.points.size() < 2) {
    throw InputError(fmt::format("the loss is not finite even at a rate of {:g}", search.from),
                     "'netkiln run' says which layer went wrong; or give a lower --from");
  }
  choose_rate(curve, std::max<Index>(search.steps / 40, 1));
  return curve;
}

}  // namespace netkiln
