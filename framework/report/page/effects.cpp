#include "report/page/effects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sweep/settings.hpp"

namespace netkiln {
namespace {

std::optional<double> number_of(const Value* value) {
  const bool is_number = value != nullptr && (value->kind == Value::Kind::number ||
                                              value->kind == Value::Kind::integer);
  return is_number ? std::optional(value->number()) : std::nullopt;
}

/// A person types few values with few digits, and a range gives many, with four digits or whole.
bool were_listed(const std::set<double>& numbers) {
  const auto is_short = [](double number) {
    return Value::of_text(fmt::format("{:.3g}", number)).number() == number;
  };
  const auto is_whole = [](double number) { return number == std::floor(number); };
  const bool are_whole = std::ranges::all_of(numbers, is_whole);
  return numbers.size() <= 2 ||
         (are_whole ? numbers.size() <= 12
                    : numbers.size() <= 30 && std::ranges::all_of(numbers, is_short));
}

/// Whether the values are likelier to have come from a log-uniform range than from a uniform one.
bool look_logarithmic(const std::set<double>& numbers) {
  const double low = *numbers.begin();
  const double high = *numbers.rbegin();
  double lead = 0;
  for (const double number : numbers) {
    lead += low > 0 ? std::log((high - low) / (number * std::log(high / low))) : -1;
  }
  return lead > 0 && high > 2 * low;
}

Effect axis_of(const Study& study, const std::string& key) {
  // Words stand in the order in which they were written, which the ranking has lost.
  std::map<std::string, std::size_t> written;
  for (const Group& group : study.groups) {
    std::size_t& first =
        written.try_emplace(value_text(group.parameters.find(key)), group.position).first->second;
    first = std::min(first, group.position);
  }
  using Entry = std::tuple<bool, double, std::size_t, std::string>;
  std::vector<Entry> entries;
  std::set<double> numbers;
  for (const Group& group : study.groups) {
    const std::optional<double> number = number_of(group.parameters.find(key));
    const std::string text = value_text(group.parameters.find(key));
    entries.emplace_back(!number, number.value_or(0), written[text], text);
    numbers.insert(number.value_or(0));
  }
  const std::set<Entry> sorted(entries.begin(), entries.end());
  Effect effect{key};
  if (!std::get<0>(*sorted.rbegin()) && !were_listed(numbers)) {
    effect.scale = look_logarithmic(numbers) ? "logarithmic" : "linear";
    std::ranges::transform(entries, std::back_inserter(effect.positions),
                           [](const Entry& entry) { return std::get<1>(entry); });
    return effect;
  }
  std::map<Entry, double> places;
  for (const Entry& entry : sorted) {
    places[entry] = static_cast<double>(effect.labels.size());
    effect.labels.push_back(std::get<3>(entry));
  }
  std::ranges::transform(entries, std::back_inserter(effect.positions),
                         [&places](const Entry& entry) { return places.at(entry); });
  return effect;
}

struct RankedRun {
  std::size_t group;
  double rank;
};

/// Equal runs, such as all that diverged, share their mean rank.
std::vector<RankedRun> ranked_runs(const Study& study, const Standings& standings) {
  using Order = std::tuple<RunStanding::Kind, Index, double>;
  std::vector<std::pair<Order, std::size_t>> runs;
  for (std::size_t group = 0; group < standings.size(); ++group) {
    for (const RunStanding& standing : standings[group]) {
      if (standing.kind != RunStanding::Kind::none) {
        runs.emplace_back(
            Order{standing.kind, standing.kind == RunStanding::Kind::dropped ? -standing.steps : 0,
                  standing.value.value_or(0) * (study.higher_is_better ? -1 : 1)},
            group);
      }
    }
  }
  std::ranges::sort(runs);
  std::vector<RankedRun> ranked;
  for (const auto& [order, group] : runs) {
    constexpr auto key = &std::pair<Order, std::size_t>::first;
    const auto first = std::ranges::lower_bound(runs, order, {}, key);
    const auto end = std::ranges::upper_bound(runs, order, {}, key);
    ranked.push_back(
        {group, static_cast<double>((first - runs.begin()) + (end - runs.begin()) - 1) / 2});
  }
  return ranked;
}

/// Kelley's ε²: the share of the variance that lies between the levels, less what chance gives. A
/// range is cut into levels of equally many settings.
std::optional<double> explained_share(const Effect& effect, const std::vector<RankedRun>& runs) {
  std::vector<double> sorted = effect.positions;
  std::ranges::sort(sorted);
  const Index cuts =
      std::clamp<Index>(std::lround(std::sqrt(static_cast<double>(sorted.size())) / 1.5), 2, 6);
  const auto count = static_cast<double>(runs.size());
  const double mean = (count - 1) / 2;
  std::map<double, std::pair<double, double>> levels;
  double total = 0;
  for (const RankedRun& run : runs) {
    const double position = effect.positions[run.group];
    const Index cut =
        (std::ranges::lower_bound(sorted, position) - sorted.begin()) * cuts / std::ssize(sorted);
    auto& [size, sum] = levels[effect.labels.empty() ? static_cast<double>(cut) : position];
    ++size;
    sum += run.rank - mean;
    total += (run.rank - mean) * (run.rank - mean);
  }
  const auto level_count = static_cast<double>(levels.size());
  if (count <= level_count || total == 0) {
    return std::nullopt;
  }
  double between = 0;
  for (const auto& level : levels) {
    between += level.second.second * level.second.second / level.second.first;
  }
  return std::max((between - (level_count - 1) * (total - between) / (count - level_count)) / total,
                  0.0);
}

}  // namespace

std::vector<Effect> effects_of(const Study& study, const Standings& standings) {
  const std::vector<RankedRun> runs = ranked_runs(study, standings);
  std::vector<Effect> effects;
  for (const std::string& key : study.keys) {
    Effect& effect = effects.emplace_back(axis_of(study, key));
    effect.share = study.keys.size() > 1 ? explained_share(effect, runs) : std::nullopt;
  }
  std::ranges::stable_sort(effects, std::greater(), &Effect::share);
  return effects;
}

}  // namespace netkiln
