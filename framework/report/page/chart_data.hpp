#pragma once

#include "report/page/examples.hpp"
#include "report/page/subject.hpp"

namespace netkiln {

/// What the page's scripts draw, as JSON that is safe inside a <script> element.
std::string chart_data(const PageSubject& subject, const RunExamples* examples);

}  // namespace netkiln
