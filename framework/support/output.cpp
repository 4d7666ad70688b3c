#include "support/output.hpp"

#include <algorithm>
#include <cctype>
#include <netkiln/error.hpp>
#include <netkiln/host.hpp>

#include "support/files.hpp"

namespace netkiln {

std::string require_ending(const std::filesystem::path& file,
                           const std::vector<std::string>& endings) {
  std::string ending = file.extension();
  std::ranges::transform(ending, ending.begin(), [](unsigned char c) { return std::tolower(c); });
  if (std::ranges::count(endings, ending) == 0 || std::filesystem::is_directory(file)) {
    std::string list;
    for (const std::string& each : endings) {
      list += (list.empty() ? "" : (each == endings.back() ? " or " : ", ")) + each;
    }
    throw InputError("cannot write to " + file.string(), "give --out a file that ends in " + list);
  }
  return ending;
}

void save_output(const std::filesystem::path& file, std::string_view bytes,
                 std::string_view signature) {
  namespace fs = std::filesystem;
  std::error_code failure;
  if (fs::is_regular_file(file, failure) && !fs::is_empty(file) &&
      read_file(file).find(signature) == std::string::npos) {
    throw InputError("'" + file.string() + "' exists, and netkiln did not write it",
                     "give --out another name, or delete the file");
  }
  fs::create_directories(fs::absolute(file).parent_path(), failure);
  if (failure) {
    throw InputError("cannot make the folder of '" + file.string() + "': " + failure.message(),
                     "give --out a file in another folder");
  }
  write_file(file, bytes);
  note("wrote " + file.string());
}

}  // namespace netkiln
