#pragma once

#include "report/page/examples.hpp"
#include "report/page/subject.hpp"

namespace netkiln {

// The parts of a page, as HTML. One with nothing to show is empty. Charts are drawn by the scripts,
// into the elements that these leave for them.

/// How many runs ended in which way, the figures that matter most, and their warnings.
std::string summary_section(const PageSubject& subject);
std::string results_section(const PageSubject& subject);
/// The runs that diverged, failed or learned nothing, with their causes.
std::string failures_section(const PageSubject& subject);
/// What the model does. `examples` may be null.
std::string answers_section(const PageSubject& subject, const RunExamples* examples);
/// What `explain` has measured.
std::string importance_section(const PageSubject& subject);
std::string model_section(const PageSubject& subject);
std::string configuration_section(const PageSubject& subject);
std::string provenance_section(const PageSubject& subject);

/// Within `answers_section`: a head's matrix and its commonest mistakes.
std::string confusion_figures(const PageSubject& subject, const HeadFigures& head);
/// A mean to four digits or so, with any deviation.
std::string sample_text(const SampleSummary& sample);

}  // namespace netkiln
