#include "probe/cases.hpp"

#include "probe/finding.hpp"

namespace netkiln::probe {

ProbeReport run_cases(const std::vector<Case>& cases, const ProbeOptions& options) {
  // One mistake usually shows in every case.
  constexpr std::size_t most_findings = 3;
  ProbeReport report;
  for (const Case& one : cases) {
    try {
      one.check();
    } catch (const InputError& refusal) {
      report.refused.push_back(one.name + ": " + refusal.diagnostics().front().message);
      continue;
    } catch (const Finding& finding) {
      report.findings.push_back("with " + one.name + ", " + finding.what());
    } catch (const std::exception& failure) {
      // It may need inputs of a special form, such as whole numbers.
      report.refused.push_back(one.name + ": it throws: " + failure.what());
      continue;
    }
    report.checked.push_back(one.name);
    if (options.quick || report.findings.size() == most_findings) {
      break;
    }
  }
  return report;
}

}  // namespace netkiln::probe
