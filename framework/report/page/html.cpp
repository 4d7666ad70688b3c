#include "report/page/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "formats/spelling.hpp"
#include "report/escape.hpp"

namespace netkiln {

std::string wrapped(const std::string& tag, std::string_view html, const std::string& style) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, style.empty() ? "" : " class=\"" + style + '"',
                     html);
}

std::string element(const std::string& tag, std::string_view text, const std::string& style) {
  return wrapped(tag, escape_html(text), style);
}

std::string key_element(const std::string& tag, std::string_view text, const std::string& style) {
  std::string html = escape_html(text);
  replace_every(html, ".", ".<wbr>");
  return wrapped(tag, html, style);
}

std::string setting_element(const std::string& tag, std::string_view text,
                            const std::string& style) {
  std::string html;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(' '), text.size());
    std::string word = escape_html(text.substr(0, end));
    if (const std::size_t equals = word.find('='); equals != std::string::npos) {
      word = wrapped("span", word.insert(equals + 1, "<wbr>"), "value");
    }
    html += word;
    html += text.substr(end, 1);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return wrapped(tag, html, style);
}

std::string labelled_cell(std::string_view label_text, std::string_view text,
                          const std::string& style) {
  return fmt::format(R"(<td class="{}" data-label="{}">{}</td>)", style, escape_html(label_text),
                     escape_html(text));
}

std::string table_row(const std::string& tag, const std::vector<std::string>& texts,
                      const std::string& alignment) {
  std::string html;
  for (std::size_t column = 0; column < texts.size(); ++column) {
    html += element(tag, texts[column], alignment.at(column) == 'r' ? "r" : "");
  }
  return html;
}

std::string html_table(const std::string& head_html, const std::string& rows_html,
                       const std::string& style) {
  const std::string head = head_html.empty() ? "" : wrapped("thead", wrapped("tr", head_html));
  return wrapped("div", wrapped("table", head + wrapped("tbody", rows_html), style), "scroll") +
         '\n';
}

std::string facts_table(const Entries<std::string>& texts) {
  std::string rows;
  for (const auto& [name, value] : texts) {
    rows += wrapped("tr", element("th", name) + element("td", value)) + '\n';
  }
  return html_table("", rows, "facts");
}

std::string chips(const Entries<std::string>& texts) {
  std::string html;
  for (const auto& [name, value] : texts) {
    html += wrapped("span", element("i", name) + ' ' + escape_html(value), "chip") + ' ';
  }
  return html;
}

std::string disclosure(const std::string& summary_text, const std::string& html) {
  return wrapped("details", element("summary", summary_text) + html) + '\n';
}

std::string section(const std::string& id, const std::string& heading_text,
                    const std::string& html) {
  return html.empty() ? ""
                      : fmt::format("<section id=\"{}\">{}\n{}</section>\n", id,
                                    element("h2", heading_text), html);
}

std::string sentence(std::string text) {
  if (!text.empty() && std::islower(static_cast<unsigned char>(text[0])) != 0) {
    text[0] = static_cast<char>(std::toupper(text[0]));
  }
  return text.ends_with('.') ? text : text + '.';
}

}  // namespace netkiln
