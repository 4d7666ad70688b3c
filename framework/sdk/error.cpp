#include <algorithm>
#include <cctype>
#include <netkiln/error.hpp>
#include <numeric>

namespace netkiln {
namespace {

std::string_view line_of(std::string_view text, int line) {
  for (; line > 1; --line) {
    const auto end = text.find('\n');
    text = end == std::string_view::npos ? std::string_view() : text.substr(end + 1);
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

std::size_t character_count(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

/// The line, cut to a window around the place, and a mark under the place.
std::string excerpt(const Place& place) {
  constexpr std::size_t reach = 80;
  const std::string_view line = line_of(place.source->text, place.line);
  const auto column = std::min<std::size_t>(std::max(place.column, 1) - 1, line.size());
  const auto boundary = [line](std::size_t at) {
    while (at < line.size() && continues_character(line[at])) {
      ++at;
    }
    return std::min(at, line.size());
  };
  const std::size_t begin = boundary(column - std::min(column, reach));
  std::string shown(line.substr(begin, boundary(column + reach) - begin));
  std::ranges::replace_if(
      shown, [](unsigned char byte) { return std::iscntrl(byte) != 0; }, ' ');
  const auto marked = character_count(line.substr(column, std::min<int>(place.length, reach)));
  return shown + '\n' + std::string(character_count(line.substr(begin, column - begin)), ' ') +
         '^' + std::string(std::max<std::size_t>(marked, 1) - 1, '~');
}

/// Edits between two names, where case is free and swapping neighbours is one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  };
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> current(b.size() + 1);
  std::iota(current.begin(), current.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(current);
    current[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = previous[j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1);
      current[j] = std::min({previous[j] + 1, current[j - 1] + 1, replaced});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
        current[j] = std::min(current[j], older[j - 2] + 1);
      }
    }
  }
  return current.back();
}

/// "lr" for "learning_rate".
bool is_initials(std::string_view name, std::string_view candidate) {
  std::string initials;
  for (std::size_t i = 0; i < candidate.size(); ++i) {
    if (i == 0 || candidate[i - 1] == '_') {
      initials += candidate[i];
    }
  }
  return initials.size() > 1 && initials == name;
}

}  // namespace

std::string Diagnostic::text() const {
  std::string text;
  if (place.source) {
    text = place.source->name + ':';
    text += place.line > 0 ? std::to_string(place.line) + ':' : "";
    text += place.line > 0 && place.column > 0 ? std::to_string(place.column) + ": " : " ";
  }
  text += severity + ": " + message;
  if (place.source && place.line > 0 && !place.source->text.empty()) {
    return text + '\n' + excerpt(place) + (hint.empty() ? "" : ' ' + hint);
  }
  return hint.empty() ? text : text + "\n  " + hint;
}

InputError::InputError(std::string message, std::string hint, Place place)
    : InputError(std::vector{Diagnostic{std::move(message), std::move(hint), std::move(place)}}) {}

InputError::InputError(std::vector<Diagnostic> diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) {
    text += text.empty() ? "" : "\n";
    text += diagnostic.text();
  }
  text_ = std::make_shared<const std::string>(std::move(text));
  diagnostics_ = std::make_shared<const std::vector<Diagnostic>>(std::move(diagnostics));
}

InputError InputError::in_option(std::string option, std::string message, std::string hint) {
  return InputError(
      std::vector{Diagnostic{std::move(message), std::move(hint), {}, std::move(option)}});
}

std::string nearest_name(std::string_view name, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_compared = 64;
  name = name.substr(0, longest_compared);
  const std::size_t tolerance = std::max<std::size_t>(1, (name.size() + 1) / 3);
  const std::string* nearest = nullptr;
  std::size_t nearest_distance = tolerance + 2;
  for (const std::string& candidate : candidates) {
    std::size_t distance =
        edit_distance(name, std::string_view(candidate).substr(0, longest_compared));
    if (distance > tolerance) {
      const bool related = is_initials(name, candidate) ||
                           (name.size() > 2 && candidate.find(name) != std::string::npos) ||
                           (candidate.size() > 3 && name.find(candidate) != std::string_view::npos);
      distance = tolerance + (related ? 1 : 2);
    }
    if (distance < nearest_distance) {
      nearest = &candidate;
      nearest_distance = distance;
    }
  }
  return nearest != nullptr ? *nearest : "";
}

std::string suggest(std::string_view name, const std::vector<std::string>& candidates) {
  constexpr std::size_t most_listed = 30;
  if (const std::string nearest = nearest_name(name, candidates); !nearest.empty()) {
    return "did you mean '" + nearest + "'?";
  }
  std::string list;
  for (std::size_t i = 0; i < std::min(candidates.size(), most_listed); ++i) {
    list += i == 0 ? "choose from: " : ", ";
    list += candidates[i];
  }
  return candidates.size() > most_listed ? list + ", …" : list;
}

}  // namespace netkiln
