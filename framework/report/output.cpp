#include "report/output.hpp"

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

void save_output(const std::filesystem::path& file, std::string_view bytes) {
  std::filesystem::create_directories(std::filesystem::absolute(file).parent_path());
  write_file(file, bytes);
  note("wrote " + file.string());
}

}  // namespace netkiln
