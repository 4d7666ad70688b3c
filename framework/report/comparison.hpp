#pragma once

#include <string>

#include "report/columns.hpp"

namespace netkiln {

using StudyFormat = std::string (*)(const Study&, const TableChoice&);

/// The writer of `text`, `json`, `csv`, `markdown` or `latex`. Throws InputError for another name.
StudyFormat study_format(const std::string& name);

std::string study_text(const Study& study, const TableChoice& choice = {});

}  // namespace netkiln
