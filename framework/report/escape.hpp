#pragma once

#include <string>
#include <string_view>

namespace netkiln {

// Each of these returns what shows as `text` in its language, and is never run or read as markup.

std::string escape_html(std::string_view text);
std::string escape_markdown(std::string_view text);
std::string escape_latex(std::string_view text);
/// JSON for a <script> element: without a `<`, nothing in it can end that or open a comment.
std::string escape_script_json(std::string_view json);

}  // namespace netkiln
