#include "archive/kept_data.hpp"

#include "support/descriptor.hpp"

namespace netkiln {

void write_copy(const std::filesystem::path& original, const std::filesystem::path& copy) {
  std::filesystem::create_directories(copy.parent_path());
  replace_file(copy, [&original](OutputFile& file) {
    read_pieces(original, [&file](std::string_view bytes) { file.write(bytes); });
  });
}

}  // namespace netkiln
