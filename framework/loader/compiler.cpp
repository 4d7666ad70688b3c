#include "loader/compiler.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iterator>
#include <span>
#include <sstream>

#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/installation.hpp"
#include "support/process.hpp"

namespace netkiln {
namespace {

constexpr const char* how_to_get_a_compiler =
    "set CXX to GCC 12 or Clang 14, or later. Install g++, or load the cluster's module for GCC; "
    "or, without root, run `micromamba create -p ~/gcc -c conda-forge gxx=14` and set "
    "CXX=~/gcc/bin/g++";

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

std::vector<std::string> chosen_compiler() {
  const std::string chosen = environment_text("CXX");
  std::vector<std::string> words =
      find_program(chosen).empty() ? split_words(chosen) : std::vector{chosen};
  if (words.empty()) {
    words.emplace_back("c++");
  }
  return words;
}

/// It is asked without netkiln's flags, which an old one would not know.
bool is_compiler_too_old() {
  std::vector<std::string> arguments = chosen_compiler();
  arguments.insert(arguments.end(), {"-E", "-x", "c++", "-"});
  return run_process(arguments,
                     "#if defined(__clang__) ? __clang_major__ < 14 : __GNUC__ < 12\n"
                     "too_old\n#endif\n")
             .out.find("too_old") != std::string::npos;
}

}  // namespace

Compiler::Compiler() : command_(chosen_compiler()) {
  for (std::string& flag : split_words("-std=c++20 -shared -fPIC " NETKILN_PLUGIN_FLAGS)) {
    command_.push_back(std::move(flag));
  }
  command_.push_back("-I" + sdk_folder().string());
}

bool Compiler::exists() const { return !find_program(command_.front()).empty(); }

InputError Compiler::missing_error() const {
  return InputError("there is no C++ compiler: '" + command_.front() + "' was not found",
                    how_to_get_a_compiler);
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
  // Strings and exceptions pass between the plugin and netkiln, so both need the same runtime.
  for (const char* runtime : {"libstdc++.so.6", "libgcc_s.so.1"}) {
    if (const std::filesystem::path file = bundled_file(runtime); !file.empty()) {
      arguments.push_back(file);
    }
  }
  const ProcessResult process = run_process(arguments);
  Result result{process.status == 0, process.out + process.err, {}};
  if (result.succeeded && !(std::filesystem::exists(rule) && std::filesystem::exists(library))) {
    throw InputError("'" + command_.front() + "' wrote no library", "set CXX to GCC or Clang");
  }
  if (!result.succeeded && is_compiler_too_old()) {
    throw InputError("'" + command_.front() + "' is too old to compile it", how_to_get_a_compiler);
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
