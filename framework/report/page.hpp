#pragma once

#include <filesystem>
#include <string>

#include "sweep/study.hpp"

namespace netkiln {

/// Writes the study as one HTML file that fetches nothing. `title` may be empty.
void save_page(const Study& study, const std::string& title, const std::filesystem::path& file);

}  // namespace netkiln
