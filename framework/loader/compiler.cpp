#include "loader/compiler.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <iterator>
#include <span>
#include <sstream>

#include "support/files.hpp"
#include "support/installation.hpp"
#include "support/process.hpp"

namespace netkiln {
namespace {

std::string environment_text(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? "" : text;
}

std::vector<std::string> split_words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// The file that a shell would run, behind any links. Empty if there is none.
std::filesystem::path find_program(const std::string& name) {
  std::istringstream folders(name.find('/') == std::string::npos ? environment_text("PATH") : ".");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path file = std::filesystem::path(folder) / name;
    if (access(file.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(file)) {
      return std::filesystem::canonical(file);
    }
  }
  return {};
}

/// The names after the colon of a Makefile rule, without Make's escapes.
std::vector<std::string> prerequisites(std::string_view rule) {
  std::vector<std::string> names(1);
  for (std::size_t at = rule.find(':') + 1; at < rule.size(); ++at) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      names.back() += rule[++at];
    } else if (pair == "\\\n" || rule[at] == '\n' || rule[at] == ' ') {
      names.emplace_back();
    } else {
      names.back() += rule[at];
    }
  }
  std::erase(names, "");
  return names;
}

}  // namespace

Compiler::Compiler() {
  const std::string chosen = environment_text("CXX");
  command_ = find_program(chosen).empty() ? split_words(chosen) : std::vector{chosen};
  if (command_.empty()) {
    command_.emplace_back("c++");
  }
  for (std::string& flag : split_words("-std=c++20 -shared -fPIC " NETKILN_PLUGIN_FLAGS)) {
    command_.push_back(std::move(flag));
  }
  command_.push_back("-I" + sdk_folder().string());
}

bool Compiler::exists() const { return !find_program(command_.front()).empty(); }

InputError Compiler::missing_error() const {
  return InputError("there is no C++ compiler: '" + command_.front() + "' was not found",
                    "install one (on Debian, g++), or set CXX to one");
}

std::string Compiler::settings() const {
  std::string text = environment_text("CPATH") + '\n' + environment_text("CPLUS_INCLUDE_PATH") +
                     '\n' + library_path().string();
  for (const std::string& word : std::span(command_).subspan(1)) {
    text += '\n' + word;
  }
  return text;
}

std::string Compiler::identity() const {
  std::string text;
  for (const std::string& word : command_) {
    if (const std::filesystem::path program = find_program(word); !program.empty()) {
      text += word + ' ' + file_stamp(program) + '\n';
    }
  }
  return text;
}

Compiler::Result Compiler::compile(const std::filesystem::path& source,
                                   const std::filesystem::path& library) const {
  const TemporaryFolder temporary;
  const std::filesystem::path rule = temporary.path() / "inputs.d";
  std::vector<std::string> arguments = command_;
  arguments.insert(arguments.end(), {"-MD", "-MT", "plugin", "-MF", rule, "-o", library, source});
  // A host that opened libnetkiln with RTLD_LOCAL would not lend a plugin its symbols.
  arguments.push_back(library_path());
  const ProcessResult process = run_process(arguments);
  Result result{process.status == 0, process.out + process.err, {}};
  if (result.succeeded && !(std::filesystem::exists(rule) && std::filesystem::exists(library))) {
    throw InputError("'" + command_.front() + "' wrote no library", "set CXX to GCC or Clang");
  }
  if (result.succeeded) {
    result.inputs = prerequisites(read_file(rule));
  } else if (result.messages.empty()) {
    result.messages = fmt::format("'{}' ended with status {}", command_.front(), process.status);
  }
  return result;
}

std::string file_stamp(const std::filesystem::path& file) {
  std::error_code missing;
  return fmt::format("{} {}\t{}", std::filesystem::file_size(file, missing),
                     std::filesystem::last_write_time(file, missing).time_since_epoch().count(),
                     file.string());
}

}  // namespace netkiln
