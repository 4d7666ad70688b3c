#include "report/page/page.hpp"

#include <fmt/format.h>

#include <netkiln/host.hpp>
#include <page_parts.hpp>

#include "report/escape.hpp"
#include "report/page/chart_data.hpp"
#include "report/page/sections.hpp"
#include "support/output.hpp"

namespace netkiln {

void save_page(const Study& study, const PageRequest& request, const std::filesystem::path& file) {
  require_ending(file, {".html", ".htm"});
  PageSubject subject(study);
  std::optional<RunExamples> examples;
  if (request.examples && subject.member != nullptr && subject.member->completed()) {
    examples.emplace(*subject.member->run, *request.examples);
    if (!subject.has_saved_figures) {
      subject.figures = examples->figures();
      subject.has_saved_figures = true;
    }
  } else if (request.examples) {
    warn("there are no examples to show, as no run has completed");
  }
  const RunExamples* shown = examples ? &*examples : nullptr;
  // A study's reader asks first which setting matters, and a run's why it failed.
  const std::string failures = failures_section(subject);
  const bool leads_with_failures = study.groups.size() == 1 || !study.ranked();
  save_output(
      file,
      fmt::format(
          fmt::runtime(page_parts::layout),
          fmt::arg("title", escape_html(request.title.empty() ? study.name : request.title)),
          fmt::arg("summary", summary_section(subject) + (leads_with_failures ? failures : "")),
          fmt::arg("results", results_section(subject)),
          fmt::arg("failures", leads_with_failures ? "" : failures),
          fmt::arg("answers", answers_section(subject, shown)),
          fmt::arg("importance", importance_section(subject)),
          fmt::arg("model", model_section(subject)),
          fmt::arg("configuration", configuration_section(subject)),
          fmt::arg("provenance", provenance_section(subject)),
          fmt::arg("signature", output_signature), fmt::arg("version", NETKILN_VERSION),
          fmt::arg("data", chart_data(subject, shown)),
          fmt::arg("licence", escape_html(page_parts::chart_licence)),
          fmt::arg("library", page_parts::chart_library), fmt::arg("style", page_parts::style),
          fmt::arg("script", page_parts::script)));
}

}  // namespace netkiln
