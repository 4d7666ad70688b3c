#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "report/page/examples.hpp"
#include "sweep/study.hpp"

namespace netkiln {

struct PageRequest {
  /// May be empty.
  std::string title;
  /// Only with this is any data read, any plugin loaded, or any input put into the page.
  std::optional<ExampleRequest> examples;
};

/// Writes the study as one HTML file that fetches nothing.
void save_page(const Study& study, const PageRequest& request, const std::filesystem::path& file);

}  // namespace netkiln
