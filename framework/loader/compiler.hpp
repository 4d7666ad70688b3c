#pragma once

#include <filesystem>
#include <netkiln/error.hpp>
#include <string>
#include <vector>

namespace netkiln {

/// The user's C++ compiler: `CXX`, which may hold several words, or else `c++`.
class Compiler {
 public:
  struct Result {
    bool succeeded = false;
    /// Its errors and warnings.
    std::string messages;
    /// Every file that it read.
    std::vector<std::string> inputs;
  };

  Compiler();

  /// A cluster's nodes often have none.
  bool exists() const;
  InputError missing_error() const;
  /// Its flags and its search path.
  std::string settings() const;
  /// Changes with the compiler's own files. It is not run for that.
  std::string identity() const;
  Result compile(const std::filesystem::path& source, const std::filesystem::path& library) const;

 private:
  std::vector<std::string> command_;
};

/// A line that changes when the file does: its size, its time and, after a tab, its name.
std::string file_stamp(const std::filesystem::path& file);

}  // namespace netkiln
