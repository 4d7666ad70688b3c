#include "kernels/record.hpp"

#include <algorithm>

namespace netkiln::kernels {
namespace {

thread_local std::vector<std::string>* recorded_names = nullptr;

}  // namespace

void record(std::vector<std::string>* names) { recorded_names = names; }

void note(std::string_view name) {
  if (recorded_names != nullptr && std::ranges::count(*recorded_names, name) == 0) {
    recorded_names->emplace_back(name);
  }
}

}  // namespace netkiln::kernels
