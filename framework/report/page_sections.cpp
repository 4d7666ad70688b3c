#include "report/page_sections.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "config/tree.hpp"
#include "formats/spelling.hpp"
#include "report/escape.hpp"
#include "report/table.hpp"
#include "support/text.hpp"
#include "sweep/settings.hpp"
#include "sweep/variants.hpp"

namespace netkiln {
namespace {

/// `text` is escaped, and `style` is a list of classes.
std::string element(const std::string& tag, std::string_view text, const std::string& style = {}) {
  std::string html = escape_html(text);
  if (tag == "th") {
    // A long key may wrap at its dots, so that a wide table fits.
    replace_every(html, ".", ".<wbr>");
  }
  return fmt::format("<{0}{1}>{2}</{0}>", tag, style.empty() ? "" : " class=\"" + style + '"',
                     html);
}

std::string html_table(const std::string& head, const std::string& rows, const std::string& style) {
  return fmt::format(
      "<div class=\"scroll\"><table class=\"{}\">{}<tbody>\n{}</tbody></table></div>\n", style,
      head.empty() ? "" : "<thead><tr>" + head + "</tr></thead>", rows);
}

std::string facts_table(const Entries<std::string>& facts) {
  std::string rows;
  for (const auto& [name, value] : facts) {
    rows += "<tr>" + element("th", name) + element("td", value) + "</tr>\n";
  }
  return html_table("", rows, "facts");
}

std::string folded(const std::string& summary, const std::string& html) {
  return "<details>" + element("summary", summary) + html + "</details>\n";
}

std::string member_title(const Study& study, const Group& group, const Member& member) {
  return group_label(study, group) + ", " + member.label();
}

std::string confusion_row(const std::string& name, const std::vector<Index>& counts) {
  const Index total = std::max<Index>(std::accumulate(counts.begin(), counts.end(), Index{0}), 1);
  std::string row = "<tr>" + element("th", name);
  for (const Index count : counts) {
    const double share = static_cast<double>(count) / static_cast<double>(total);
    // The root keeps a few mistakes visible beside many right answers.
    row += fmt::format("<td class='{}' style='background:#0072b2{:02x}' title='{:.1f}%'>{}</td>",
                       count == 0 ? "zero" : (share > 0.5 ? "heavy" : ""),
                       std::lround(255 * std::sqrt(share)), 100 * share, count);
  }
  return row + "</tr>\n";
}

}  // namespace

std::string results_section(const Study& study) {
  const StudyTable table = table_of(study);
  const auto line = [&table](const std::string& tag, const std::string& mark,
                             const std::vector<std::string>& cells) {
    std::string html = element(tag, mark);
    for (std::size_t column = 0; column < cells.size(); ++column) {
      html += element(tag, cells[column], table.alignment[column] == 'r' ? "r" : "");
    }
    return html;
  };
  std::string rows;
  for (const TableRow& row : table.rows) {
    const char* style = row.mark == TableRow::Mark::best
                            ? "best"
                            : (row.mark == TableRow::Mark::tied ? "tied" : "");
    rows += fmt::format("<tr class=\"{}\">{}</tr>\n", style, line("td", row.symbol(), row.cells));
  }
  Entries<std::string> errors;
  for (const Group& group : study.groups) {
    for (const Member& member : group.members) {
      if (member.broke()) {
        errors.emplace_back(member_title(study, group, member), member.error);
      }
    }
  }
  return "<h2>Results</h2>\n" + html_table(line("th", "", table.headings), rows, "results") +
         element("p", joined(table.notes, " ")) +
         (errors.empty() ? "" : folded("Why runs diverged or failed", facts_table(errors)));
}

std::string confusion_section(const Study& study) {
  const Member* best = study.best_member();
  if (best == nullptr || best->run->info().classes.empty()) {
    return {};
  }
  const RunInfo& info = best->run->info();
  const SplitMetrics& measured =
      *std::ranges::max_element(info.metrics, {}, [](const SplitMetrics& each) {
        return std::pair(each.split == "test", each.split == "validation");
      });
  std::string head = element("th", "true ↓  predicted →");
  std::string rows;
  for (std::size_t row = 0; row < std::min(info.classes.size(), measured.confusion.size()); ++row) {
    head += element("th", info.classes[row]);
    rows += confusion_row(info.classes[row], measured.confusion[row]);
  }
  return element("h2", "Confusion matrix" +
                           (info.classes_head.empty() ? "" : " of " + info.classes_head)) +
         element("p", fmt::format("The {} run ({}) on the {} {} rows.",
                                  study.ranked() ? "best" : "first",
                                  member_title(study, study.groups.front(), *best),
                                  with_commas(measured.rows), measured.split)) +
         html_table(head, rows, "confusion");
}

std::string configuration_section(const Study& study) {
  std::vector<Value> settings;
  std::ranges::transform(study.groups, std::back_inserter(settings),
                         [](const Group& group) { return settings_of(group); });
  const std::vector<std::string> keys = differing_keys(settings);
  std::string head = element("th", study.ranked() ? "rank" : "setting");
  const bool has_variants = std::ranges::count(study.keys, variant_key) > 0;
  head += has_variants ? element("th", variant_key) : "";
  for (const std::string& key : keys) {
    head += element("th", key);
  }
  std::string rows;
  for (std::size_t row = 0; row < settings.size(); ++row) {
    rows += "<tr>" + element("th", std::to_string(row + 1));
    rows += has_variants ? element("th", value_text(study.groups[row].parameters.find(variant_key)))
                         : "";
    for (const std::string& key : keys) {
      rows += element("td", value_text(settings[row].find(key)));
    }
    rows += "</tr>\n";
  }
  Entries<std::string> shared;
  for (const Value& value : settings.front().items) {
    if (std::ranges::count(keys, value.key) == 0) {
      shared.emplace_back(value.key, value_text(&value));
    }
  }
  return "<h2>Configuration</h2>\n" +
         (keys.empty() ? ""
                       : element("p", "Every difference between the settings, defaults included.") +
                             html_table(head, rows, "differences")) +
         folded("What all runs share", facts_table(shared));
}

std::string provenance_section(const Study& study) {
  Entries<std::string> facts;
  std::map<std::pair<std::string, std::string>, Index> holders;
  Entries<std::string> folders;
  for (const Group& group : study.groups) {
    for (const Member& member : group.members) {
      if (!member.run) {
        continue;
      }
      const Provenance& provenance = member.run->info().provenance;
      folders.emplace_back(
          member_title(study, group, member),
          member.path.string() + ", started " + provenance.sessions.front().started);
      for (const auto& fact : describe_provenance(provenance)) {
        if (fact.first != "started" && holders[fact]++ == 0) {
          facts.push_back(fact);
        }
      }
    }
  }
  for (auto& fact : facts) {
    if (const Index count = holders.at(fact); count < std::ssize(folders)) {
      fact.second += fmt::format(" ({} of {} runs)", count, folders.size());
    }
  }
  return folders.empty() ? ""
                         : "<h2>Provenance</h2>\n" + facts_table(facts) +
                               folded("Each run", facts_table(folders));
}

}  // namespace netkiln
