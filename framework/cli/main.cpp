#include <CLI/CLI.hpp>
#include <iostream>
#include <netkiln/error.hpp>
#include <span>

#include "cli/command.hpp"
#include "distributed/mpi_team.hpp"
#include "support/console.hpp"
#include "support/interrupts.hpp"
#include "support/mapped_file.hpp"
#include "support/threads.hpp"

namespace netkiln {

#define COMMAND(id, words, summary) std::unique_ptr<Command> make_##id##_command();
#include "cli/commands.def"
#undef COMMAND

namespace {

constexpr int failed_status = 1;
constexpr int bad_input_status = 2;
constexpr int most_threads = 1024;

struct Listing {
  std::string words;
  std::string summary;
  std::unique_ptr<Command> command;
  CLI::App* app = nullptr;
};

std::vector<Listing> list_commands() {
  std::vector<Listing> listings;
#define COMMAND(id, words, summary) listings.push_back({words, summary, make_##id##_command()});
#include "cli/commands.def"
#undef COMMAND
  return listings;
}

std::vector<std::string>& stored_command_line() {
  static std::vector<std::string> words;
  return words;
}

std::vector<std::string> subcommand_names(CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) {
    names.push_back(command->get_name());
  }
  return names;
}

/// Two words, such as "plugin new", make a command within a command.
CLI::App* add_command(CLI::App& program, const Listing& listing) {
  const auto space = listing.words.find(' ');
  if (space == std::string::npos) {
    return program.add_subcommand(listing.words, listing.summary);
  }
  const std::string group = listing.words.substr(0, space);
  const std::string word = listing.words.substr(space + 1);
  if (std::ranges::count(subcommand_names(program), group) == 0) {
    program.add_subcommand(group)->require_subcommand(1);
  }
  CLI::App* parent = program.get_subcommand(group);
  const std::string& others = parent->get_description();
  parent->description((others.empty() ? "" : others + " ") + word + ": " + listing.summary);
  return parent->add_subcommand(word, listing.summary);
}

std::string command_hint(const std::string& word, const std::vector<std::string>& names) {
  if (word == "help") {
    return "see 'netkiln --help', or 'netkiln COMMAND --help'";
  }
  return suggest(word == "train" || word == "fit" ? "run" : word, names);
}

/// The command that the leading words name, such as "plugin new ". CLI11 would pass over a misspelt
/// one and take any later word that is a command.
std::string named_command(CLI::App& program) {
  std::string command;
  CLI::App* app = &program;
  for (const std::string& word : std::span(command_line()).subspan(1)) {
    const std::vector<std::string> names = subcommand_names(*app);
    if (names.empty() || word.starts_with('-')) {
      break;
    }
    if (std::ranges::count(names, word) == 0) {
      throw InputError("there is no command '" + command.append(word) + "'",
                       command_hint(word, names));
    }
    app = app->get_subcommand(word);
    command += word + ' ';
  }
  return command;
}

int dispatch(int count, char** words) {
  stored_command_line().assign(words, words + count);
  CLI::App program("Neural-network experiments on CPUs, from a YAML file.", "netkiln");
  program.set_version_flag("--version", "netkiln " NETKILN_VERSION);
  program.require_subcommand(1);
  std::vector<Listing> listings = list_commands();
  for (Listing& listing : listings) {
    listing.app = add_command(program, listing);
    Arguments arguments(*listing.app);
    listing.command->declare(arguments);
  }
  if (count < 2) {
    std::cerr << program.help();
    return bad_input_status;
  }
  const std::string command = named_command(program);
  try {
    program.parse(count, words);
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ExtrasError& error) {
    const bool overrides = command == "run " || command == "check " || command == "sweep ";
    throw InputError(
        error.what(),
        (overrides ? "a setting is changed by KEY=VALUE, as in training.epochs=3; " : "") +
            ("see 'netkiln " + command + "--help'"));
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what(), "see 'netkiln " + command + "--help'");
  }
  const auto chosen = std::ranges::find_if(listings, [](auto& each) { return each.app->parsed(); });
  if (command != "run " && command != "resume ") {
    warn_of_copies_under_mpi();
  }
  const int status = chosen->command->run();
  const bool written = std::cout.flush() && std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
  // A terminal that has hung up takes no more, and the status should still tell of the signal.
  if (!written && caught_interrupt() == 0) {
    throw std::runtime_error("cannot write to standard output");
  }
  return status;
}

}  // namespace

const std::vector<std::string>& command_line() { return stored_command_line(); }

void Arguments::positional(const std::string& name, std::string& value, const std::string& help,
                           bool required) {
  app_->add_option(name, value, help)->type_name("")->required(required);
}

void Arguments::positionals(const std::string& name, std::vector<std::string>& values,
                            const std::string& help, bool required) {
  app_->add_option(name, values, help)->type_name("")->required(required);
}

void Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  app_->add_flag(name, value, help);
}

void Arguments::option(const std::string& name, const std::string& label, std::string& value,
                       const std::string& help, bool required) {
  app_->add_option(name, value, help)->type_name(label)->required(required);
}

void Arguments::flag_or_option(const std::string& name, const std::string& label,
                               std::optional<std::string>& value, const std::string& help) {
  const auto take = [&value](const CLI::results_t& words) {
    value = words.empty() ? "" : words.back();
    return true;
  };
  app_->add_option(name, take, help)->type_name('[' + label + ']')->type_size(0, 1);
}

void Arguments::options(const std::string& name, const std::string& label,
                        std::vector<std::string>& values, const std::string& help, bool greedy) {
  app_->add_option(name, values, help)->type_name(label)->allow_extra_args(greedy);
}

void Arguments::count(const std::string& name, std::optional<int>& value, int most,
                      const std::string& help) {
  app_->add_option_function<int>(
          name, [&value](int count) { value = count; }, help)
      ->type_name("N")
      ->check(CLI::Range(1, most).description(""));
}

void Arguments::threads() {
  app_->add_option_function<int>("--threads", use_threads,
                                 "Threads to use (all available cores). Results do not change.")
      ->type_name("N")
      ->check(CLI::Range(1, most_threads).description(""));
}

void Arguments::thresholds(std::vector<std::string>& values) {
  options("--threshold", "[HEAD=]P", values,
          "Predict the positive one of two classes from this probability on (the run's).");
}

void Arguments::trust_plugins(bool& value) {
  flag("--trust-plugins", value, "Compile and load native code that came inside a run.");
}

void Arguments::rebuilt_plugins(std::vector<std::string>& files) {
  options("--plugin", "FILE", files,
          "A library or source to load in place of the run's plugin of the same name.");
}

}  // namespace netkiln

int main(int count, char** words) {
  netkiln::end_cleanly_on_signals();
  netkiln::use_standard_error();
  netkiln::MappedFile::guard();
  try {
    return netkiln::dispatch(count, words);
  } catch (const netkiln::InputError& error) {
    std::cerr << netkiln::printable(error.what()) << '\n';
    return netkiln::bad_input_status;
  } catch (const std::bad_alloc&) {
    std::cerr << "error: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "error: " << netkiln::printable(error.what()) << '\n';
  }
  return netkiln::failed_status;
}
