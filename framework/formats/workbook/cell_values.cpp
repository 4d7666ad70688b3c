#include "formats/workbook/cell_values.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <map>

#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr Index day_in_milliseconds = 86'400'000;

/// The text of an element that may have runs in several fonts, without its phonetic readings.
std::string rich_text(XmlPart& part) {
  std::string text;
  for (const int depth = part.depth(); part.next_within(depth);) {
    if (const bool is_text = part.name() == "t"; is_text || part.name() == "rPh") {
      const std::string own = part.text();
      text += is_text ? unescaped_cell(own) : "";
    }
  }
  return text;
}

/// A number format's letters, without literal text, colours and locales. `[` marks a duration's.
std::string format_letters(const std::string& code) {
  std::string letters;
  for (std::size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    if (code[at] == '"' || code[at] == '[') {
      const std::size_t end = std::min(code.find(code[at] == '"' ? '"' : ']', at + 1), code.size());
      if (code[at] == '[' && end > at + 1 && code.find_first_not_of("hms", at + 1) == end) {
        letters += '[';
      }
      at = end;
    } else if (code[at] == '\\' || code[at] == '_' || code[at] == '*') {
      ++at;
    } else {
      letters += code[at];
    }
  }
  return letters;
}

std::string clock_text(Index milliseconds) {
  const Index seconds = milliseconds / 1000;
  return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60) +
         (milliseconds % 1000 == 0 ? "" : fmt::format(".{:03}", milliseconds % 1000));
}

/// The UTF-16 unit of an escape at the start of `text`, or -1.
int escaped_unit(std::string_view text) {
  unsigned unit = 0;
  const bool is_escape = text.size() >= 7 && text.starts_with("_x") && text[6] == '_' &&
                         std::from_chars(&text[2], &text[6], unit, 16).ptr == &text[6];
  return is_escape ? static_cast<int>(unit) : -1;
}

bool is_total_formula(std::string_view formula) {
  return (formula.starts_with("SUM(") || formula.starts_with("SUBTOTAL(") ||
          formula.starts_with("AVERAGE(")) &&
         formula.find('!') == std::string_view::npos;
}

}  // namespace

std::string unescaped_cell(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    int code = escaped_unit(text);
    if (code < 0) {
      const std::size_t next = std::min(text.find('_', 1), text.size());
      plain += text.substr(0, next);
      text.remove_prefix(next);
      continue;
    }
    text.remove_prefix(7);
    if (const int low = escaped_unit(text); code / 0x400 == 0x36 && low / 0x400 == 0x37) {
      code = 0x10000 + code % 0x400 * 0x400 + low % 0x400;
      text.remove_prefix(7);
    }
    // A zero byte would make the table a binary file, and half a pair is no character.
    code = code != 0 && utf8proc_codepoint_valid(code) ? code : 0xFFFD;
    std::array<utf8proc_uint8_t, 4> bytes{};
    plain.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
  }
  return plain;
}

Index position_in(std::string_view text) {
  Index number = -1;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  return failure == std::errc() && end == text.data() + text.size() ? std::max<Index>(number, -1)
                                                                    : -1;
}

CellValues::CellValues(const std::string& workbook, const std::string& strings,
                       const std::string& styles, WorkbookSettings settings)
    : settings_(settings) {
  for (XmlPart part(workbook, strings); part.next();) {
    if (part.name() == "si") {
      strings_ += rich_text(part);
      starts_.push_back(strings_.size());
    }
  }
  read_styles(XmlPart(workbook, styles));
}

CellValues::Shown CellValues::shown_by(Index format, const std::string& code) {
  if (!code.empty()) {
    const std::string letters = format_letters(folded(code));
    const auto has = [&](const char* any) {
      return letters.find_first_of(any) != std::string::npos;
    };
    if (has("[")) {
      return Shown::duration;
    }
    return has("yd") || (has("m") && !has("hs")) ? Shown::date
                                                 : (has("hs") ? Shown::time : Shown::number);
  }
  // The formats that a workbook need not spell out (ECMA-376, part 1, 18.8.30).
  const auto is_in = [format](Index first, Index last) {
    return format >= first && format <= last;
  };
  if (format == 46) {
    return Shown::duration;
  }
  if (is_in(18, 21) || is_in(32, 33) || is_in(45, 47)) {
    return Shown::time;
  }
  return is_in(14, 22) || is_in(27, 36) || is_in(50, 58) ? Shown::date : Shown::number;
}

void CellValues::read_styles(XmlPart styles) {
  std::map<Index, std::string> codes;
  while (styles.next()) {
    const bool has_codes = styles.name() == "numFmts";
    if (!has_codes && styles.name() != "cellXfs") {
      continue;
    }
    for (const int depth = styles.depth(); styles.next_within(depth);) {
      const Index format = position_in(styles.attribute("numFmtId"));
      if (has_codes) {
        codes[format] = styles.attribute("formatCode");
      } else if (styles.name() == "xf") {
        styles_.push_back(shown_by(format, codes[format]));
      }
    }
  }
}

std::string CellValues::number_text(double number, Shown shown) const {
  constexpr double days_until_10000 = 2'957'000;
  if (shown == Shown::duration && std::abs(number) < days_until_10000) {
    const auto all = static_cast<Index>(std::rint(number * day_in_milliseconds));
    return (all < 0 ? "-" : "") + clock_text(std::abs(all));
  }
  if (shown != Shown::number && number >= 0 && number < days_until_10000) {
    const auto all = static_cast<Index>(std::rint(number * day_in_milliseconds));
    const Index serial = all / day_in_milliseconds;
    // A later one is a date, of which only the time of day is shown.
    if (shown == Shown::time && serial < 3'653) {
      return clock_text(all);
    }
    // The count from 1900 takes that for a leap year.
    const Index days =
        serial - (settings_.starts_in_1904 ? 24'107 : (serial < 61 ? 25'568 : 25'569));
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
    const Index rest = all % day_in_milliseconds;
    return fmt::format("{:04}-{:02}-{:02}{}", static_cast<int>(date.year()),
                       static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                       rest == 0 ? "" : ' ' + clock_text(rest));
  }
  const bool is_whole = number == std::floor(number) && std::abs(number) < 1e19;
  std::string text = is_whole ? fmt::format("{:.0f}", number) : fmt::format("{:.15g}", number);
  if (const std::size_t point = text.find('.'); point != std::string::npos) {
    text[point] = settings_.decimal_mark;
    // Three decimals could be taken for thousands.
    if (point + 4 == text.size()) {
      text += '0';
    }
  }
  return text;
}

CellValue CellValues::read(XmlPart& sheet, Index row) const {
  using Result = CellValue::Result;
  const std::string type = sheet.attribute("t");
  const Index style = std::max<Index>(position_in(sheet.attribute("s")), 0);
  CellValue cell;
  std::string value;
  for (const int depth = sheet.depth(); sheet.next_within(depth);) {
    if (sheet.name() == "f") {
      cell.result = Result::computed;
      cell.is_total = is_total_formula(sheet.text());
    } else if (sheet.name() == "v") {
      value = unescaped_cell(sheet.text());
    } else if (sheet.name() == "is") {
      value = rich_text(sheet);
    }
  }
  if (cell.result == Result::computed && type != "str") {
    if (value.empty()) {
      cell.result = Result::absent;
    } else if (settings_.wants_computing && value == "0" && type != "b") {
      cell.result = Result::placeholder;
    }
  }
  cell.text = text_of(std::move(value), type, style, sheet, row);
  return cell;
}

std::string CellValues::text_of(std::string value, const std::string& type, Index style,
                                const XmlPart& sheet, Index row) const {
  if (value.empty() || type == "str" || type == "inlineStr" || type == "d") {
    return value;
  }
  if (type == "e") {
    return "#N/A";
  }
  if (type == "b") {
    return value == "1" || value == "true" ? "TRUE" : "FALSE";
  }
  if (type == "s") {
    const Index position = position_in(trimmed(value));
    if (position < 0 || position >= std::ssize(starts_) - 1) {
      throw sheet.damage(fmt::format("row {} refers to a text that is not there", row));
    }
    return strings_.substr(starts_[position], starts_[position + 1] - starts_[position]);
  }
  const std::optional<double> number = plain_number(trimmed(value));
  if (!number) {
    return value;
  }
  return number_text(*number, style < std::ssize(styles_) ? styles_[style] : Shown::number);
}

}  // namespace netkiln
