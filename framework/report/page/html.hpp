#pragma once

#include <netkiln/option_traits.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

// A parameter named `text` is escaped, one named `html` is not, and `style` is a list of classes.

std::string wrapped(const std::string& tag, std::string_view html, const std::string& style = {});
std::string element(const std::string& tag, std::string_view text, const std::string& style = {});
/// For a key or a name, which may break after its dots.
std::string key_element(const std::string& tag, std::string_view text,
                        const std::string& style = {});
/// For "key=value, key=value", which breaks between pairs, or else before a value.
std::string setting_element(const std::string& tag, std::string_view text,
                            const std::string& style = {});
/// A cell that shows its `label_text` where a narrow table has no headings.
std::string labelled_cell(std::string_view label_text, std::string_view text,
                          const std::string& style);

/// `alignment` has an `l` or an `r` for each column.
std::string table_row(const std::string& tag, const std::vector<std::string>& texts,
                      const std::string& alignment);
/// A table that scrolls if it must. `head_html` is the cells of one row, or empty.
std::string html_table(const std::string& head_html, const std::string& rows_html,
                       const std::string& style);
std::string facts_table(const Entries<std::string>& texts);
/// "name value" pairs that wrap between pairs.
std::string chips(const Entries<std::string>& texts);

std::string disclosure(const std::string& summary_text, const std::string& html);
/// Empty if `html` is.
std::string section(const std::string& id, const std::string& heading_text,
                    const std::string& html);
/// With a capital and a full stop.
std::string sentence(std::string text);

}  // namespace netkiln
