#include "report/page.hpp"

#include <fmt/format.h>

#include <page_parts.hpp>

#include "report/escape.hpp"
#include "report/page_data.hpp"
#include "report/page_sections.hpp"
#include "support/output.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

constexpr std::string_view page_layout = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<h1>{title}</h1>
<p>{size}</p>
{results}
<h2>Curves</h2>
<div id="toggles"></div>
<p><label><input type="checkbox" id="log"> log scale</label></p>
<div id="curves" class="charts"></div>
{effects}{confusion}{configuration}{provenance}
<footer>
{signature} {version}.
<details><summary>Charts by Chart.js, under the MIT licence</summary><pre>{licence}</pre></details>
</footer>
<script id="study" type="application/json">{data}</script>
<script>{library}</script>
<script>{script}</script>
</body>
</html>
)";

constexpr std::string_view effects_section = R"(<h2>Effect of each setting</h2>
<p>Dots are completed runs, and diamonds their means.</p>
<div id="effects" class="charts"></div>
)";

std::string study_size(const Study& study) {
  const auto counted = [](Index count, const std::string& noun) {
    return with_commas(count) + ' ' + noun + (count == 1 ? "" : "s");
  };
  Index runs = 0;
  for (const Group& group : study.groups) {
    runs += std::ssize(group.members);
  }
  return counted(runs, "run") + " of " + counted(std::ssize(study.groups), "setting");
}

}  // namespace

void save_page(const Study& study, const std::string& title, const std::filesystem::path& file) {
  require_ending(file, {".html", ".htm"});
  const bool has_effects = !study.keys.empty() && study.ranked();
  save_output(
      file,
      fmt::format(fmt::runtime(page_layout),
                  fmt::arg("title", escape_html(title.empty() ? study.name : title)),
                  fmt::arg("size", study_size(study)), fmt::arg("results", results_section(study)),
                  fmt::arg("effects", has_effects ? effects_section : ""),
                  fmt::arg("confusion", confusion_section(study)),
                  fmt::arg("configuration", configuration_section(study)),
                  fmt::arg("provenance", provenance_section(study)),
                  fmt::arg("signature", output_signature), fmt::arg("version", NETKILN_VERSION),
                  fmt::arg("data", page_data(study)),
                  fmt::arg("licence", escape_html(page_parts::chart_licence)),
                  fmt::arg("library", page_parts::chart_library),
                  fmt::arg("style", page_parts::style), fmt::arg("script", page_parts::script)));
}

}  // namespace netkiln
