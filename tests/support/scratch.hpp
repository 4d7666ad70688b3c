#pragma once

#include <filesystem>
#include <string>

namespace netkiln::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// A temporary folder, removed with the object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  /// Makes any folders on the way, and returns the file's path.
  std::filesystem::path write(const std::string& name, const std::string& bytes) const;
  std::string read(const std::string& name) const;

  /// Runs a shell command in the folder, with the built netkiln first on the PATH and $SOURCE set
  /// to the project's root.
  Outcome shell(const std::string& command) const;
  Outcome netkiln(const std::string& arguments) const { return shell("netkiln " + arguments); }

 private:
  std::filesystem::path path_;
};

}  // namespace netkiln::test
