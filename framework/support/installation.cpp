#include "support/installation.hpp"

#include <netkiln/error.hpp>

#include "support/files.hpp"

namespace netkiln {
namespace {

std::filesystem::path beside_library(const std::string& name) {
  std::filesystem::path folder = library_path().parent_path().parent_path() / name;
  if (!std::filesystem::is_directory(folder)) {
    throw InputError(
        "netkiln's own folder " + folder.string() + " is missing",
        "keep bin, lib, include and share together; to have the program elsewhere, make "
        "a symbolic link to it");
  }
  return folder;
}

}  // namespace

std::filesystem::path sdk_folder() { return beside_library("include/netkiln").parent_path(); }
std::filesystem::path share_folder() { return beside_library("share/netkiln"); }

std::filesystem::path bundled_file(const std::string& name) {
  const std::filesystem::path file = library_path().parent_path() / "bundled" / ("netkiln-" + name);
  return std::filesystem::exists(file) ? file : std::filesystem::path();
}

}  // namespace netkiln
