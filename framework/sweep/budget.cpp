#include "sweep/budget.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

#include "support/files.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

using Milliseconds = std::chrono::duration<Index, std::milli>;

/// 0 if it cannot be read.
double seconds_in(std::string text) {
  const std::map<std::string, double> units{
      {"s", 1},        {"sec", 1},     {"second", 1},   {"seconds", 1}, {"m", 60},
      {"min", 60},     {"minute", 60}, {"minutes", 60}, {"h", 3600},    {"hour", 3600},
      {"hours", 3600}, {"d", 86400},   {"day", 86400},  {"days", 86400}};
  std::erase(text, ' ');
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  double seconds = 0;
  const char* end = text.data() + text.size();
  for (const char* at = text.data(); at != end;) {
    double count = 0;
    const char* unit = std::from_chars(at, end, count, std::chars_format::fixed).ptr;
    at = std::find_if(unit, end, [](unsigned char c) { return std::isalpha(c) == 0; });
    const auto found = units.find({unit, at});
    if (found == units.end() || !(count >= 0)) {
      return 0;
    }
    seconds += count * found->second;
  }
  return seconds;
}

}  // namespace

Budget::Budget(const std::string& text) {
  constexpr double longest = 365 * 86400;
  if (text.empty()) {
    return;
  }
  const double seconds = seconds_in(text);
  if (seconds <= 0 || seconds > longest) {
    throw InputError("--budget is a time of up to a year, but found " + in_quotes(text),
                     "write a number and its unit, as in 90s, 10m or 1h30m");
  }
  end_ = std::chrono::system_clock::now() + Milliseconds(static_cast<Index>(1000 * seconds));
}

void Budget::save(const SweepFolder& folder) const {
  const auto end = end_.value_or(std::chrono::system_clock::time_point()).time_since_epoch();
  write_file(folder.budget(),
             std::to_string(std::chrono::duration_cast<Milliseconds>(end).count()) + '\n');
}

Budget Budget::saved(const SweepFolder& folder) {
  const std::string text = read_file(folder.budget());
  Index end = 0;
  std::from_chars(text.data(), text.data() + text.size(), end);
  Budget budget;
  if (end > 0) {
    budget.end_.emplace(Milliseconds(end));
  }
  return budget;
}

}  // namespace netkiln
