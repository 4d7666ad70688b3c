#include "archive/layout.hpp"

#include <algorithm>
#include <cctype>

namespace netkiln {

bool is_run_output(const std::string& name) {
  const std::string first = name.substr(0, name.find('/'));
  return first != run_file::info && first != run_file::config && first != run_file::encoding &&
         first != run_file::schema && first != run_file::split && first != run_file::plugins &&
         first != run_file::weights && first != run_file::data;
}

std::filesystem::path packed_data_path(const Provenance& provenance, std::size_t position) {
  const auto name_of = [](const RecordedFile& file) {
    const std::filesystem::path name = std::filesystem::path(file.path).filename();
    return stays_inside(name) && name != "." ? name : "data";
  };
  // Files keep their names and stay side by side, as a dataset that finds its own expects them.
  const std::filesystem::path name = name_of(provenance.data.at(position));
  const auto begin = provenance.data.begin();
  const bool taken = std::any_of(begin, begin + static_cast<Index>(position),
                                 [&](const RecordedFile& file) { return name_of(file) == name; });
  const std::filesystem::path folder = run_file::data;
  return taken ? folder / ("other-" + std::to_string(position)) / name : folder / name;
}

std::array<std::filesystem::path, 2> shared_data_paths(const Provenance& provenance,
                                                       std::size_t position) {
  const std::filesystem::path folder = run_file::data;
  const std::filesystem::path name = packed_data_path(provenance, position).filename();
  const std::string tag = folder_name_for(provenance.data.at(position).sha256.substr(0, 12));
  return {folder / name, folder / ("other-" + tag) / name};
}

bool is_final_status(const std::string& status) {
  return status == "completed" || status == "diverged" || status == "dropped";
}

bool stays_inside(const std::filesystem::path& path) {
  return !path.empty() && path.is_relative() && path.string().find('\0') == std::string::npos &&
         std::find(path.begin(), path.end(), "..") == path.end();
}

std::string folder_name_for(std::string_view text) {
  constexpr std::size_t longest = 100;
  std::string name;
  for (const unsigned char byte : text) {
    const bool continues_character = (byte & 0xC0U) == 0x80U;
    if (name.size() >= (continues_character ? longest + 3 : longest)) {
      break;
    }
    const bool joins = !name.empty() && (byte == '-' || byte == '.');
    name += std::isalnum(byte) != 0 || byte >= 0x80 || joins ? static_cast<char>(byte) : '_';
  }
  return name.empty() ? "run" : name;
}

}  // namespace netkiln
