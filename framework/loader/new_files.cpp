#include "loader/new_files.hpp"

#include <netkiln/error.hpp>

#include "support/files.hpp"

namespace netkiln {

void write_new_files(const std::vector<PluginFile>& files, const std::filesystem::path& folder) {
  std::vector<const PluginFile*> missing;
  for (const PluginFile& file : files) {
    const std::filesystem::path path = folder / file.name;
    if (!exists(symlink_status(path))) {
      missing.push_back(&file);
    } else if (!is_regular_file(path) || read_file(path) != file.bytes) {
      throw InputError(path.string() + " already exists",
                       "move it away, or choose another folder with --out");
    }
  }
  for (const PluginFile* file : missing) {
    const std::filesystem::path parent = absolute(folder / file->name).parent_path();
    std::error_code failure;
    create_directories(parent, failure);
    if (failure) {
      throw InputError("cannot make the folder " + parent.string() + ": " + failure.message(),
                       "choose another with --out");
    }
    write_file(folder / file->name, file->bytes);
  }
}

}  // namespace netkiln
