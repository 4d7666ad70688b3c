#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace netkiln {

/// Where a command declares its arguments. It keeps CLI11 out of the commands' own files.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(&app) {}

  void positional(const std::string& name, std::string& value, const std::string& help,
                  bool required = true);
  void positionals(const std::string& name, std::vector<std::string>& values,
                   const std::string& help, bool required = false);
  void flag(const std::string& name, bool& value, const std::string& help);
  /// `label` stands for the value in the help, such as "FILE".
  void option(const std::string& name, const std::string& label, std::string& value,
              const std::string& help, bool required = false);
  /// Given without a value, it is empty.
  void flag_or_option(const std::string& name, const std::string& label,
                      std::optional<std::string>& value, const std::string& help);
  /// May be repeated. With `greedy`, it also takes all the words that follow.
  void options(const std::string& name, const std::string& label, std::vector<std::string>& values,
               const std::string& help, bool greedy = false);
  /// A whole number from 1 to `most`.
  void count(const std::string& name, std::optional<int>& value, int most, const std::string& help);

  /// `--threads N`, which takes effect by itself.
  void threads();
  /// `--threshold [HEAD=]P`.
  void thresholds(std::vector<std::string>& values);
  /// `--trust-plugins`.
  void trust_plugins(bool& value);
  /// `--plugin FILE`, of the commands that compute with a stored run.
  void rebuilt_plugins(std::vector<std::string>& files);

 private:
  CLI::App* app_;
};

struct Command {
  virtual ~Command() = default;

  virtual void declare(Arguments& arguments) = 0;
  /// Returns the exit status. An InputError gives 2, and any other exception 1.
  virtual int run() = 0;
};

/// The program's own arguments, for a run's provenance.
const std::vector<std::string>& command_line();

}  // namespace netkiln

/// Defines what commands.def lists under `id`.
#define NETKILN_COMMAND(id, Type) \
  std::unique_ptr<Command> make_##id##_command() { return std::make_unique<Type>(); }
