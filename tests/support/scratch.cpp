#include "support/scratch.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/paths.hpp"

namespace netkiln::test {

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "netkiln-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw std::runtime_error("cannot make " + pattern);
  }
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path Scratch::write(const std::string& name, const std::string& bytes) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return path_ / name;
}

std::string Scratch::read(const std::string& name) const {
  std::ifstream file(path_ / name, std::ios::binary);
  if (!file) {
    throw std::runtime_error("cannot read " + (path_ / name).string());
  }
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

Outcome Scratch::shell(const std::string& command) const {
  const Scratch streams;
  const std::string script = fmt::format(
      "cd '{}' && export PATH='{}':\"$PATH\" SOURCE='{}' && (\n{}\n) </dev/null >'{}' 2>'{}'",
      path_.string(), program().parent_path().string(), source_folder().string(), command,
      (streams / "out").string(), (streams / "err").string());
  const int status = std::system(script.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, streams.read("out"), streams.read("err")};
}

}  // namespace netkiln::test
