#include "sweep/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/host.hpp>
#include <netkiln/random.hpp>
#include <set>

#include "config/load.hpp"
#include "config/problems.hpp"
#include "config/yaml.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

const std::vector<std::string> range_names{"uniform", "log_uniform", "integer", "choice"};

/// The values of one parameter: a list, or else a range between two ends.
struct Dimension {
  Value written;
  std::vector<Value> choices = {};
  std::string range = {};
  double low = 0;
  double high = 0;

  /// As an entry of a setting.
  Value entry(Value value) const {
    value.key = written.key;
    value.key_place = written.key_place;
    return value;
  }

  Value draw(const Random& random, Index trial) const {
    if (range.empty()) {
      return entry(choices[random.below(std::ssize(choices), trial)]);
    }
    Value value{.kind = Value::Kind::plain, .place = written.place};
    if (range == "integer") {
      const auto first = static_cast<Index>(low);
      value.text =
          std::to_string(first + random.below(static_cast<Index>(high) - first + 1, trial));
      return entry(value);
    }
    const double share = random.uniform(trial);
    const double drawn = range == "uniform"
                             ? std::lerp(low, high, share)
                             : std::exp(std::lerp(std::log(low), std::log(high), share));
    // About four digits that differ within the range, so that a drawn value can be read and typed.
    const double shared = std::log10(std::max(std::abs(low), std::abs(high)) / (high - low));
    value.text = fmt::format("{:.{}g}", drawn, 4 + static_cast<int>(std::max(shared, 0.0)));
    value.text = fmt::format("{}", std::clamp(value.number(), low, high));
    return entry(value);
  }
};

bool is_range(const Value& value) { return value.is_map() && value.find("type") == nullptr; }

void read_ends(const Value& ends, Dimension& dimension) {
  constexpr double largest_integer = 1e15;
  if (!ends.is_list() || ends.items.size() != 2) {
    throw InputError("a range has two ends", "write {" + ends.key + ": [LOW, HIGH]}", ends.place);
  }
  const auto read = [&](const Value& end) {
    return ends.key == "integer" ? static_cast<double>(end.integer()) : end.number();
  };
  dimension.range = ends.key;
  dimension.low = read(ends.items[0]);
  dimension.high = read(ends.items[1]);
  if (dimension.low >= dimension.high) {
    throw InputError("this range is empty", "write the low end first, and a higher one after it",
                     ends.items[0].place);
  }
  if (ends.key == "log_uniform" && dimension.low <= 0) {
    throw InputError("a log_uniform range must lie above 0", "use uniform to include 0",
                     ends.items[0].place);
  }
  if (ends.key == "integer" && std::max(-dimension.low, dimension.high) > largest_integer) {
    throw InputError("this range is too wide", "keep its ends within ±1e15", ends.place);
  }
}

const Value& range_of(const Value& map) {
  if (map.items.size() == 1 && std::ranges::count(range_names, map.items[0].key) > 0) {
    return map.items[0];
  }
  throw InputError("'" + map.key + "' needs a list of values or a range",
                   "write [A, B], or one of uniform, log_uniform and integer, as in "
                   "{log_uniform: [1e-4, 1]}; a key is a whole path, as in optimizer.learning_rate",
                   map.items.empty() ? map.place : map.items[0].key_place);
}

Dimension read_dimension(const Value& written, bool random) {
  Dimension dimension{written};
  dimension.written.items.clear();
  const Value& values = is_range(written) ? range_of(written) : written;
  if (is_range(written) && values.key != "choice") {
    read_ends(values, dimension);
    if (!random) {
      throw InputError("a grid cannot hold a range",
                       "list the values, or draw from it with --trials N (method: random)",
                       values.key_place);
    }
    return dimension;
  }
  dimension.choices = values.is_list() ? values.items : std::vector{values};
  if (dimension.choices.empty() || values.is_null()) {
    throw InputError("'" + written.key + "' has no values", "list at least one", written.key_place);
  }
  return dimension;
}

std::vector<Value> grid_settings(const std::vector<Dimension>& dimensions, Index seeds) {
  double size = 1;
  std::string reckoning;
  for (const Dimension& dimension : dimensions) {
    size *= static_cast<double>(dimension.choices.size());
    reckoning += fmt::format("{}{}", reckoning.empty() ? "" : " × ", dimension.choices.size());
  }
  reckoning = reckoning.empty() ? "1 setting" : reckoning + " values";
  require_sweep_size(size * static_cast<double>(seeds),
                     seeds == 1 ? reckoning : fmt::format("{} × {} seeds", reckoning, seeds));
  std::vector<Value> settings(static_cast<std::size_t>(size), Value::map());
  std::size_t stride = settings.size();
  for (const Dimension& dimension : dimensions) {
    stride /= dimension.choices.size();
    for (std::size_t index = 0; index < settings.size(); ++index) {
      settings[index].items.push_back(
          dimension.entry(dimension.choices[index / stride % dimension.choices.size()]));
    }
  }
  return settings;
}

std::vector<Value> random_settings(const std::vector<Dimension>& dimensions, Index trials,
                                   Index seeds, Index seed) {
  require_sweep_size(static_cast<double>(trials) * static_cast<double>(seeds),
                     fmt::format("{} trials × {} seeds", trials, seeds));
  // A setting that comes up again is drawn anew, until the space seems to have no others.
  constexpr Index most_repeats_in_a_row = 1000;
  std::vector<Value> settings;
  std::set<std::string> seen;
  for (Index draw = 0, repeats = 0;
       std::ssize(settings) < trials && repeats < most_repeats_in_a_row; ++draw) {
    Value setting = Value::map();
    for (const Dimension& dimension : dimensions) {
      setting.items.push_back(dimension.draw(Random(seed, "sweep", dimension.written.key), draw));
    }
    if (seen.insert(to_flow_yaml(setting)).second) {
      settings.push_back(std::move(setting));
      repeats = 0;
    } else {
      ++repeats;
    }
  }
  if (std::ssize(settings) < trials) {
    warn(fmt::format("the values give only {} of the {} different settings asked for",
                     settings.size(), trials));
  }
  return settings;
}

}  // namespace

void require_sweep_size(double runs, const std::string& reckoning) {
  if (runs > most_sweep_runs) {
    throw InputError(
        fmt::format(
            "this sweep has {} runs ({}), and the limit is {}",
            runs < 1e15 ? with_commas(static_cast<Index>(runs)) : fmt::format("{:.3g}", runs),
            reckoning, with_commas(most_sweep_runs)),
        "give fewer values or seeds, or draw a sample of the settings with --trials N");
  }
}

std::vector<Value> expand_space(const SweepSection& sweep, const std::vector<Value>& parameters,
                                Index seed) {
  const bool random = sweep.method == "random";
  Problems problems;
  std::vector<Dimension> dimensions;
  for (const Value& parameter : parameters) {
    problems.attempt([&] { dimensions.push_back(read_dimension(parameter, random)); });
  }
  problems.throw_any();
  const Index seeds = sweep.seeds.value_or(1);
  return random ? random_settings(dimensions, *sweep.trials, seeds, seed)
                : grid_settings(dimensions, seeds);
}

Value parse_parameter(const std::string& argument) {
  const std::size_t equals = argument.find('=');
  if (equals == std::string::npos || equals + 1 == argument.size()) {
    return parse_override(argument);  // It says what is missing.
  }
  Value list =
      parse_override(argument.substr(0, equals) + "=[" + argument.substr(equals + 1) + ']');
  if (list.items.size() == 1 && is_range(list.items[0]) && list.items[0].items.size() == 1 &&
      std::ranges::count(range_names, list.items[0].items[0].key) > 0) {
    return Dimension{list}.entry(list.items[0]);
  }
  return list;
}

}  // namespace netkiln
