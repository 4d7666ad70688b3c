#include "config/yaml_text.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace netkiln {
namespace {

constexpr auto nowhere = std::string_view::npos;

std::size_t line_start(std::string_view text, std::size_t offset) {
  return offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
}

std::string_view line_around(std::string_view text, std::size_t offset) {
  text.remove_prefix(line_start(text, offset));
  return text.substr(0, text.find('\n'));
}

/// yaml-cpp takes a tab before a comment or on a blank line for indentation.
std::string clean_line(std::string_view line) {
  std::string clean(line.substr(0, line.find_last_not_of(" \t") + 1));
  if (const auto first = clean.find_first_not_of(" \t"); first != nowhere && clean[first] == '#') {
    clean.replace(0, first, first, ' ');
  }
  return clean;
}

/// Looks for a quote that opens a value and is not closed, or else for such a bracket.
std::size_t find_open_bracket(const SourcePointer& source, std::size_t end) {
  const std::string& text = source->text;
  std::vector<std::size_t> open;
  bool value_may_start = true;
  for (std::size_t at = 0; at < std::min(end, text.size()); ++at) {
    const char symbol = text[at];
    if (symbol == '#' && (at == 0 || text[at - 1] == ' ' || text[at - 1] == '\n')) {
      at = std::min(text.find('\n', at), text.size()) - 1;
    } else if (value_may_start && (symbol == '"' || symbol == '\'')) {
      at += quoted_length(source, at) - 1;
    } else if (symbol == '[' || symbol == '{') {
      open.push_back(at);
    } else if (!open.empty() && symbol == (text[open.back()] == '[' ? ']' : '}')) {
      open.pop_back();
    }
    if (symbol != ' ') {
      value_may_start = std::string_view("\n:-,[{=").find(symbol) != nowhere;
    }
  }
  return open.empty() ? nowhere : open.back();
}

/// A line that lacks its ': ' reads as text that runs on, so yaml-cpp complains a line later.
bool lacks_separator(std::string_view line) {
  const std::size_t first = line.find_first_not_of(' ');
  return first != nowhere && std::isalpha(static_cast<unsigned char>(line[first])) != 0 &&
         line.find(": ") == nowhere && !line.ends_with(':');
}

struct Rewording {
  std::string_view complaint;
  const char* message;
  const char* hint;
};

constexpr const char* alignment_hint = "line it up with the keys or items that it belongs with";
constexpr std::array rewordings{
    Rewording{"illegal map value", "a key cannot start here",
              "line it up with the keys above, or quote text that has ': '"},
    Rewording{"end of map not found", "this does not continue the map above", alignment_hint},
    Rewording{"end of sequence not found", "this does not continue the list above", alignment_hint},
    Rewording{"illegal block entry", "a list item cannot start here", "give it a line of its own"},
    Rewording{"illegal flow end", "this bracket closes nothing", "remove it, or open it"},
    Rewording{"the referenced anchor", "this alias has no anchor",
              "mark a value with &name earlier in the same file, or quote text that starts with *"},
    Rewording{"unknown escape", "a backslash in double quotes starts an escape, and this is none",
              "use single quotes"},
    Rewording{"bad character found", "a backslash in double quotes starts an escape",
              "use single quotes"}};

}  // namespace

SourcePointer clean_source(Source source) {
  std::string_view rest = source.text;
  rest.remove_prefix(rest.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  std::string text;
  for (std::size_t end = 0; end != nowhere;) {
    end = rest.find_first_of("\r\n");
    text += clean_line(rest.substr(0, end));
    if (end != nowhere) {
      text += '\n';
      rest.remove_prefix(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1));
    }
  }
  source.text = std::move(text);
  auto clean = std::make_shared<const Source>(std::move(source));
  if (std::ranges::any_of(clean->text,
                          [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; })) {
    const bool is_utf16 =
        clean->text.starts_with("\xFF\xFE") || clean->text.starts_with("\xFE\xFF");
    throw InputError(
        is_utf16 ? "the file is saved as UTF-16" : "this is not text: it has control characters",
        "an experiment is a YAML file, saved as UTF-8", {clean});
  }
  return clean;
}

Place place_at(const SourcePointer& source, std::size_t offset, std::size_t length) {
  const std::string_view before = std::string_view(source->text).substr(0, offset);
  return {source, static_cast<int>(std::ranges::count(before, '\n')) + 1,
          static_cast<int>(before.size() - line_start(before, before.size())) + 1,
          static_cast<int>(length)};
}

std::size_t quoted_length(const SourcePointer& source, std::size_t offset) {
  const std::string_view text = source->text;
  const char quote = text[offset];
  bool wrapped = false;
  for (std::size_t at = offset + 1; at < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (quote == '"' ? text[at] == '\\' : pair == "''") {
      ++at;
    } else if (text[at] == quote) {
      return at + 1 - offset;
    } else if (wrapped && (pair == ": " || pair == ":\n")) {
      break;  // Text may wrap, but a key on a later line means that the quote swallowed it.
    }
    wrapped = wrapped || pair.front() == '\n';
  }
  throw InputError("this quote is never closed", std::string("end the text with ") + quote,
                   place_at(source, offset));
}

InputError syntax_error(const SourcePointer& source, std::size_t offset,
                        const std::string& complaint) {
  const std::string_view text = source->text;
  offset = std::min(offset, text.size());
  const std::size_t start = line_start(text, offset);
  const std::string_view line = line_around(text, offset);
  const std::size_t bracket = find_open_bracket(source, offset);
  if (const std::size_t formula = std::min(line.find("$("), line.find("forward:"));
      formula != nowhere && line.find_first_of("{[") < formula &&
      complaint.find("flow") != nowhere) {
    return InputError("YAML cannot read this formula as it stands",
                      "inside {} or [], put quotes around a formula that has a comma or a bracket",
                      place_at(source, start + formula));
  }
  if (bracket != nowhere && complaint.find("flow") != nowhere) {
    return InputError(std::string("this '") + text[bracket] + "' is never closed",
                      "close it, and put commas between its items", place_at(source, bracket));
  }
  if (const auto tab = line.find_first_not_of(' '); tab != nowhere && line[tab] == '\t') {
    return InputError("this line is indented with a tab, which YAML forbids", "indent with spaces",
                      place_at(source, start + tab));
  }
  if (line.starts_with("```")) {
    return InputError("this is a Markdown fence, not YAML", "remove the lines of backquotes",
                      place_at(source, start, 3));
  }
  if (const auto space = text.rfind("\xC2\xA0", start + line.size()); space != nowhere) {
    return InputError("this is a no-break space, which YAML does not take for a space",
                      "type it again", place_at(source, space));
  }
  const std::size_t above = start == 0 ? nowhere : text.find_last_not_of('\n', start - 1);
  if (complaint == "illegal map value" && above != nowhere &&
      lacks_separator(line_around(text, above))) {
    return InputError("this line has no ': ' after its key",
                      "write key: value, with a colon and a space",
                      place_at(source, line_start(text, above), line_around(text, above).size()));
  }
  for (const Rewording& rewording : rewordings) {
    if (complaint.starts_with(rewording.complaint)) {
      return InputError(rewording.message, rewording.hint, place_at(source, offset));
    }
  }
  return InputError("this is not valid YAML: " + complaint,
                    "check the indentation, and quote text that has punctuation",
                    place_at(source, offset));
}

}  // namespace netkiln
