#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "report/page/html.hpp"
#include "report/page/sections.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

constexpr std::size_t most_readable_classes = 20;

std::string matrix_row(const std::vector<Index>& counts, std::size_t truth) {
  const Index total = std::max<Index>(std::accumulate(counts.begin(), counts.end(), Index{0}), 1);
  std::string html;
  for (std::size_t predicted = 0; predicted < counts.size(); ++predicted) {
    const double share = static_cast<double>(counts[predicted]) / static_cast<double>(total);
    const bool is_right = predicted == truth;
    // The root keeps a few mistakes visible beside many right answers.
    html += counts[predicted] == 0 && !is_right
                ? "<td></td>"
                : fmt::format(
                      R"(<td class="{}{}" style="background:#{}{:02x}" title="{:.1f}%">{}</td>)",
                      is_right ? "right" : "wrong", share > 0.55 ? " heavy" : "",
                      is_right ? "0072b2" : "d55e00", std::lround(255 * std::sqrt(share)),
                      100 * share, counts[predicted]);
  }
  return html;
}

std::string matrix_html(const PageSubject& subject, const HeadFigures& head) {
  std::string headings = wrapped("th", "predicted →<br>true ↓", "corner");
  std::string rows;
  std::size_t longest = 0;
  for (std::size_t truth = 0; truth < head.classes.size(); ++truth) {
    const std::string name = subject.class_name(head.classes[truth]);
    longest = std::max(longest, name.size());
    headings += wrapped("th", element("span", name));
    rows += wrapped("tr", element("th", name) + matrix_row(head.matrix[truth], truth)) + '\n';
  }
  const bool is_tight = longest > 3 && longest * head.classes.size() > 30;
  return html_table(headings, rows,
                    std::string("confusion") + (is_tight ? " upright" : "") +
                        (head.classes.size() > 6 ? " many" : ""));
}

std::string list_html(const PageSubject& subject, const HeadFigures& head) {
  std::string rows;
  for (const Confusion& mistake : head.confusions) {
    const double share = static_cast<double>(mistake.count) / static_cast<double>(mistake.total);
    rows +=
        wrapped("tr", table_row("td",
                                {subject.class_name(mistake.truth),
                                 subject.class_name(mistake.prediction), with_commas(mistake.count),
                                 fmt::format("{:.1f}%", 100 * share)},
                                "llrr")) +
        '\n';
  }
  return wrapped(
      "figure",
      element("figcaption", "The most common confusions") +
          html_table(table_row("th", {"true", "taken for", "times", "of its class"}, "llrr"), rows,
                     "confusions"));
}

}  // namespace

std::string confusion_figures(const PageSubject& subject, const HeadFigures& head) {
  const std::size_t classes = head.classes.size();
  const bool is_readable = classes > 0 && classes <= most_readable_classes;
  // A small matrix shows all that the list would.
  const bool needs_list = !head.confusions.empty() && (classes == 0 || classes > 4);
  const std::string caption = "Confusion matrix; right answers are blue";
  const std::string beside =
      (is_readable ? wrapped("figure", element("figcaption", caption) + matrix_html(subject, head))
                   : "") +
      (needs_list ? list_html(subject, head) : "");
  return wrapped("div", beside, "beside") +
         (classes > most_readable_classes
              ? disclosure(fmt::format("The whole matrix of {} classes", classes),
                           matrix_html(subject, head))
              : "");
}

}  // namespace netkiln
