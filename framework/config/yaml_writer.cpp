#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>

#include "config/yaml.hpp"

namespace netkiln {
namespace {

bool is_bare_safe(std::string_view text) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+./ ").find(c) != std::string_view::npos;
  };
  return !text.empty() && std::ranges::all_of(text, is_safe) && text.front() != ' ' &&
         text.back() != ' ' && text != "-" && !text.starts_with("- ") && !text.starts_with("---") &&
         !text.starts_with("...") && text != "null" && text != "Null" && text != "NULL";
}

/// Whether some YAML reader would take it for a number, a date or a truth value.
bool looks_typed(std::string text) {
  constexpr std::array words{"true", "false", "yes",   "no",    "on",
                             "off",  ".inf",  "-.inf", "+.inf", ".nan"};
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  const std::size_t first = text.find_first_not_of("+-.");
  return std::ranges::count(words, text) > 0 ||
         (first != std::string::npos &&
          std::isdigit(static_cast<unsigned char>(text[first])) != 0 &&
          text.find_first_not_of("0123456789abcdefox+-._") == std::string::npos);
}

std::string in_double_quotes(const std::string& text) {
  std::string quoted = "\"";
  for (const char symbol : text) {
    if (std::iscntrl(static_cast<unsigned char>(symbol)) != 0) {
      quoted += fmt::format("\\x{:02x}", static_cast<int>(symbol));
    } else {
      quoted += symbol == '"' || symbol == '\\' ? "\\" : "";
      quoted += symbol;
    }
  }
  return quoted + '"';
}

std::string scalar_yaml(const Value& scalar) {
  std::string text = scalar.text;
  // YAML 1.1 readers, such as Python's, need a point in a number that has an exponent.
  if (const auto exponent = text.find('e'); scalar.kind == Value::Kind::number &&
                                            exponent != std::string::npos &&
                                            text.find('.') == std::string::npos) {
    text.insert(exponent, ".0");
  }
  return needs_quotes(scalar) ? in_double_quotes(text) : text;
}

std::string key_yaml(const Value& entry) { return scalar_yaml(Value::of_text(entry.key)) + ':'; }

/// Text of several lines, such as a formula, that a block would read back unchanged.
bool suits_block(const Value& value) {
  const std::string& text = value.text;
  const auto is_plain = [](unsigned char c) { return c == '\n' || std::iscntrl(c) == 0; };
  return value.key == "forward" && text.ends_with('\n') && !text.ends_with("\n\n") &&
         text[0] != ' ' && text[0] != '\n' && text.find(" \n") == std::string::npos &&
         std::ranges::all_of(text, is_plain);
}

bool holds_block(const Value& tree) {
  return suits_block(tree) || std::ranges::any_of(tree.items, holds_block);
}

/// Writes the items of a list or map. The caller has already indented the first line.
void write_block(const Value& tree, std::size_t indent, std::string& out) {
  constexpr std::size_t line_width = 100;
  for (const Value& item : tree.items) {
    const std::string lead = tree.is_map() ? key_yaml(item) : "-";
    out.append(&item == tree.items.data() ? 0 : indent, ' ');
    out += lead;
    const std::string flow = to_flow_yaml(item);
    const bool fits = indent + lead.size() + flow.size() < line_width && !holds_block(item);
    const bool is_section = indent == 0 && item.is_map() && item.find("type") == nullptr;
    if (suits_block(item)) {
      out += " |\n";
      std::istringstream lines(item.text);
      for (std::string line; std::getline(lines, line);) {
        out += std::string(line.empty() ? 0 : indent + 2, ' ') + line + '\n';
      }
    } else if (item.items.empty() || (fits && !is_section) ||
               (item.is_list() && std::ranges::all_of(item.items, &Value::is_scalar))) {
      out += ' ' + flow + '\n';
    } else {
      out += tree.is_map() ? '\n' + std::string(indent + 2, ' ') : " ";
      write_block(item, indent + 2, out);
    }
  }
}

}  // namespace

bool needs_quotes(const Value& scalar) {
  const bool is_text = scalar.kind == Value::Kind::text || scalar.kind == Value::Kind::path;
  return !is_bare_safe(scalar.text) || (is_text && looks_typed(scalar.text));
}

std::string to_flow_yaml(const Value& tree) {
  if (!tree.is_list() && !tree.is_map()) {
    return tree.is_null() ? "null" : scalar_yaml(tree);
  }
  std::string text = tree.is_map() ? "{" : "[";
  for (const Value& item : tree.items) {
    text += text.size() > 1 ? ", " : "";
    text += tree.is_map() ? key_yaml(item) + ' ' : "";
    text += to_flow_yaml(item);
  }
  return text + (tree.is_map() ? '}' : ']');
}

std::string to_yaml(const Value& tree) {
  if (tree.items.empty()) {
    return to_flow_yaml(tree) + '\n';
  }
  std::string text;
  write_block(tree, 0, text);
  return text;
}

}  // namespace netkiln
