#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "config/tree.hpp"
#include "report/page/html.hpp"
#include "report/page/sections.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

/// Some rows of one head, as a table, or as pictures if the examples have such.
class RowList {
 public:
  RowList(const PageSubject& subject, const HeadFigures& head, const RunExamples* examples)
      : subject_(subject), head_(head), examples_(examples) {}

  bool has_pictures() const { return examples_ != nullptr && examples_->has_pictures(head_.head); }

  std::string html(const std::string& caption, const std::vector<RowFigure>& rows) const {
    return rows.empty()
               ? ""
               : wrapped("figure",
                         element("figcaption",
                                 caption +
                                     (has_pictures() ? examples_->picture_order(head_.head) : "")) +
                             (has_pictures() ? gallery(rows) : table(rows)),
                         "rows");
  }

 private:
  std::string error_name() const {
    return head_.kind == "classes"
               ? "its probability"
               : (head_.kind == "positions" ? "wrong"
                                            : (head_.values.size() == 1 ? "error" : "RMSE"));
  }

  std::string error_text(const RowFigure& row) const {
    if (head_.kind == "classes") {
      return row.error > 0.999 ? "> 0.999" : fmt::format("{:.3f}", row.error);
    }
    return head_.kind == "positions" ? fmt::format("{:.1f}%", 100 * row.error)
                                     : sample_text({1, row.error});
  }

  std::string answer(const std::string& text) const {
    return head_.kind == "classes" ? subject_.class_name(text) : text;
  }

  std::string table(const std::vector<RowFigure>& rows) const {
    const bool has_answers = head_.kind == "classes" || head_.kind == "numbers";
    const std::string alignment = head_.kind == "classes" ? "rllr" : "rrrr";
    const auto line = [&](const std::string& tag, std::vector<std::string> cells) {
      cells.erase(cells.begin() + 1, cells.begin() + (has_answers ? 1 : 3));
      return table_row(tag, cells, alignment);
    };
    std::string body;
    for (const RowFigure& row : rows) {
      const std::string inputs =
          examples_ != nullptr ? wrapped("td", chips(examples_->inputs(head_.head, row)), "inputs")
                               : "";
      body += wrapped("tr", line("td", {with_commas(row.file_row + 1), answer(row.truth),
                                        answer(row.prediction), error_text(row)}) +
                                inputs) +
              '\n';
    }
    return html_table(line("th", {"row", "true", "predicted", error_name()}) +
                          (examples_ != nullptr ? element("th", "inputs", "inputs") : ""),
                      body, examples_ != nullptr ? "mistakes with-inputs" : "mistakes");
  }

  std::string gallery(const std::vector<RowFigure>& rows) const {
    std::string html;
    for (const RowFigure& row : rows) {
      std::string pictures;
      for (const std::string& address : examples_->pictures(head_.head, row)) {
        pictures += fmt::format(R"(<img alt="row {}" src="{}">)", row.file_row + 1, address);
      }
      Entries<std::string> facts;
      if (!row.truth.empty()) {
        facts = {{"true", answer(row.truth)}, {"predicted", answer(row.prediction)}};
      }
      facts.emplace_back(head_.kind == "classes" ? "p" : error_name(), error_text(row));
      facts.emplace_back("row", with_commas(row.file_row + 1));
      std::ranges::move(examples_->inputs(head_.head, row), std::back_inserter(facts));
      html += wrapped("div", wrapped("div", pictures, "pictures") + chips(facts)) + '\n';
    }
    return wrapped("div", html,
                   head_.kind == "classes" || head_.kind == "numbers" ? "gallery" : "gallery wide");
  }

  const PageSubject& subject_;
  const HeadFigures& head_;
  const RunExamples* examples_;
};

std::string forecast_note(const HeadFigures& head, bool has_examples) {
  const bool has_several =
      std::ranges::count(head.forecasts, head.forecasts[0].name, &ForecastFigure::name) > 1;
  return fmt::format(
      "The end of {}. {}{}{}", has_several ? "some series, drawn at random" : "a series",
      head.horizon == 1
          ? "Each step is forecast from those before it."
          : fmt::format("A forecast begins at a dot, reaches {} ahead, and knows only what came "
                        "before the dot.",
                        counted(head.horizon, "step")),
      head.forecasts[0].intervals.empty() ? ""
                                          : fmt::format(" The band is its {:.6g}% interval.",
                                                        100 * head.forecasts[0].interval_share),
      has_examples ? "" : " --examples adds the times and the earlier values.");
}

std::string text_html(const PageSubject& subject) {
  return element("p", sentence(subject.shown_run() + " writes this, given no prompt")) +
         element("pre", subject.figures.text, "sample") +
         element("p", "It is the text of 'netkiln generate' with its default options.", "note");
}

std::string samples_html(const PageSubject& subject) {
  return element("p", sentence(subject.shown_run() + " draws these samples")) +
         fmt::format(
             R"(<img alt="samples" style="max-width: 100%" src="data:image/png;base64,{}">)",
             subject.figures.samples) +
         element("p", "They are the first of 'netkiln generate' with its default options.", "note");
}

std::string head_html(const PageSubject& subject, std::size_t position,
                      const RunExamples* examples) {
  const HeadFigures& head = subject.figures.heads[position];
  std::string html = head.head.empty() ? "" : element("h3", head.head);
  if (!head.classes.empty() || !head.confusions.empty()) {
    html += confusion_figures(subject, head);
  }
  if (!head.values.empty()) {
    html += fmt::format(R"(<div class="charts" data-head="{}"></div>)", position);
    if (const Index drawn = std::ssize(head.values[0].truth); drawn < subject.figures.rows) {
      html += element("p", fmt::format("The charts have {} of the rows, drawn at random.", drawn),
                      "note");
    }
  }
  if (!head.forecasts.empty()) {
    html += fmt::format(R"(<div class="charts" data-head="{}"></div>)", position) +
            element("p", forecast_note(head, examples != nullptr), "note");
  }
  const RowList list(subject, head, examples);
  if (list.has_pictures()) {
    html += list.html("Rows drawn at random", head.typical);
  }
  return html + list.html(head.kind == "classes"
                              ? "Its most confident mistakes"
                              : (head.kind == "positions" ? "The rows with most mistakes"
                                                          : "The largest errors"),
                          head.worst);
}

/// The tables have only the means of a setting's runs.
std::string own_figures(const PageSubject& subject) {
  if (subject.member != subject.study.best_member() || subject.group->completed() < 2) {
    return {};
  }
  std::vector<std::string> figures;
  for (const SplitMetrics& measured : subject.member->run->info().metrics) {
    for (const auto& [name, value] : measured.values) {
      if (measured.split != "train" && name != subject.repeated_loss && std::isfinite(value)) {
        figures.push_back(fmt::format("{} {} {}", measured.split, name, sample_text({1, value})));
      }
    }
  }
  return figures.empty() ? "" : element("p", "This run alone has " + joined(figures) + '.', "own");
}

}  // namespace

std::string answers_section(const PageSubject& subject, const RunExamples* examples) {
  const Figures& figures = subject.figures;
  if (subject.member == nullptr || !subject.member->completed()) {
    return {};
  }
  std::string html =
      figures.heads.empty()
          ? ""
          : element("p",
                    sentence(fmt::format(
                        "{}, on its {} {} {}", subject.shown_run(), with_commas(figures.rows),
                        figures.split, figures.heads[0].kind == "forecast" ? "windows" : "rows")));
  html += own_figures(subject);
  for (const std::string& line : subject.member->run->info().decisions) {
    html += element("p", sentence(line));
  }
  html += figures.text.empty() ? "" : text_html(subject);
  html += figures.samples.empty() ? "" : samples_html(subject);
  bool lists_rows = false;
  for (std::size_t position = 0; position < figures.heads.size(); ++position) {
    html += head_html(subject, position, examples);
    lists_rows = lists_rows || !figures.heads[position].worst.empty();
  }
  if (!subject.has_saved_figures) {
    html += element("p", "This run has saved no predictions; --examples makes them from its data.",
                    "note");
  } else if (lists_rows) {
    html += element("p",
                    std::string("Rows count from 1 in their file, without a header.") +
                        (examples != nullptr ? "" : " --examples adds what they hold."),
                    "note");
  }
  return section("answers", "What the model does", html);
}

}  // namespace netkiln
