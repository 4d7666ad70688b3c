#include <algorithm>
#include <cctype>
#include <cmath>
#include <netkiln/option.hpp>

namespace netkiln {

Option& Option::required() {
  is_required = true;
  return *this;
}

Option& Option::above(double bound) {
  lowest = Bound{bound, false};
  return *this;
}

Option& Option::at_least(double bound) {
  lowest = Bound{bound, true};
  return *this;
}

Option& Option::below(double bound) {
  highest = Bound{bound, false};
  return *this;
}

Option& Option::at_most(double bound) {
  highest = Bound{bound, true};
  return *this;
}

Option& Option::one_of(std::vector<std::string> texts) {
  choices = std::move(texts);
  return *this;
}

Option& Option::or_word(std::string word) {
  words.push_back(std::move(word));
  return *this;
}

Option& Option::or_clock_time() {
  allows_clock_time = true;
  return *this;
}

void assign_options(void* owner, const std::vector<Option>& options, const Value& given,
                    const Registry& registry) {
  for (const Option& option : options) {
    const Value* value = given.find(option.name);
    option.assign(owner, value != nullptr ? *value : option.default_value, registry);
  }
}

Duration Duration::parse(const Value& value) {
  constexpr double longest = 1e12;
  const auto malformed = [&value](const std::string& problem) {
    return InputError("'" + value.text + "' is not a duration: " + problem,
                      "write it like '100 steps' or '1 epoch'", value.place);
  };
  const std::size_t unit_start = value.text.find_last_of("0123456789. ") + 1;
  std::string unit = value.text.substr(unit_start);
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::tolower(c); });
  if (unit.ends_with('s')) {
    unit.pop_back();
  }
  const bool is_clock_time = unit == "second" || unit == "minute";
  if (unit_start == 0 || (unit != "step" && unit != "epoch" && !is_clock_time)) {
    throw malformed("it needs a number and a unit");
  }
  Value amount = value;
  amount.text.erase(amount.text.find_last_not_of(' ', unit_start - 1) + 1);
  const double count = amount.number();
  if (count < 0 || count > longest || (!is_clock_time && count != std::floor(count))) {
    throw malformed(is_clock_time ? "the time is out of range" : "it needs a whole count");
  }
  if (is_clock_time) {
    return {count * (unit == "minute" ? 60 : 1), Unit::seconds};
  }
  return {count, unit == "step" ? Unit::steps : Unit::epochs};
}

std::string Duration::text() const {
  constexpr std::array units{" step", " epoch", " second"};
  const Value amount = count == std::floor(count) ? Value::of_integer(static_cast<Index>(count))
                                                  : Value::of_number(count);
  return amount.text + units.at(static_cast<std::size_t>(unit)) + (count == 1 ? "" : "s");
}

Index Duration::steps(Index steps_per_epoch) const {
  return Shape{static_cast<Index>(count), unit == Unit::epochs ? steps_per_epoch : 1}.size();
}

}  // namespace netkiln
