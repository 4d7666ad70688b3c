#include <fmt/format.h>

#include "report/page/html.hpp"
#include "report/page/sections.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// An error's first line says what happened, and the rest what to do.
std::string failure_html(const PageSubject& subject, const std::string& title,
                         const Member& member) {
  const std::size_t end = std::min(member.error.find('\n'), member.error.size());
  std::string html = subject.is_one_run() ? "" : setting_element("h3", title);
  html += element(
      "p",
      member.completed() ? "It does not beat the baseline." : sentence(member.error.substr(0, end)),
      "event");
  const auto line = [](const std::string& label, const std::string& text) {
    return wrapped("p", element("b", label) + ' ' + element("span", text + '.'));
  };
  const std::size_t advice = member.error.find_first_not_of(" \n", end);
  if (const std::optional<Diagnosis> found =
          member.run && member.finished() ? member.run->info().diagnosis : std::nullopt) {
    html += line("Likely cause:", found->cause) + line("To try:", found->remedy);
  } else if (advice != std::string::npos) {
    html += line("To try:",
                 member.error.substr(advice, member.error.find_last_not_of(" \n") + 1 - advice));
  }
  return wrapped("div", html, member.broke() ? "failure broke" : "failure") + '\n';
}

std::string first_few(const std::vector<std::string>& failures, const std::string& rest) {
  constexpr std::size_t shown = 2;
  std::string open;
  std::string others;
  for (std::size_t i = 0; i < failures.size(); ++i) {
    (i < shown || failures.size() == shown + 1 ? open : others) += failures[i];
  }
  return open +
         (others.empty()
              ? ""
              : disclosure(fmt::format("{} more runs {}", failures.size() - shown, rest), others));
}

}  // namespace

std::string failures_section(const PageSubject& subject) {
  std::vector<std::string> broken;
  std::vector<std::string> beaten;
  for (const auto& [title, member] : subject.titled_runs()) {
    if (member->broke() || (member->completed() && member->run->info().diagnosis)) {
      (member->broke() ? broken : beaten).push_back(failure_html(subject, title, *member));
    }
  }
  return section(
      "failures", "What went wrong",
      first_few(broken, "diverged or failed") + first_few(beaten, "do not beat the baseline"));
}

}  // namespace netkiln
