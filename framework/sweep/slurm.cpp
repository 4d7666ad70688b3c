#include "sweep/slurm.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <thread>

#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "sweep/progress.hpp"
#include "sweep/slurm_script.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

std::string ask_slurm(const std::vector<std::string>& command) {
  ProcessResult result = run_process(command);
  if (result.status == not_found_status) {
    throw InputError(result.err,
                     "use --slurm on a cluster's login node, or leave it out to train here");
  }
  if (result.status != 0) {
    result.err.erase(result.err.find_last_not_of('\n') + 1);
    throw InputError(command[0] + " failed:\n" + result.err,
                     "nothing is lost: the same command submits what is missing");
  }
  return result.out;
}

/// The state of each trial that has a task. The queue names every task's script, and the script
/// names its trials, so there is no list of jobs that a crash could leave out of date.
std::map<std::string, std::string> queued_trials(const SweepFolder& folder) {
  std::map<std::string, std::vector<std::string>> scripts;
  for (const fs::directory_entry& found : fs::directory_iterator(folder.slurm())) {
    const fs::path& file = found.path();
    if (file.extension() == ".sh") {
      scripts[fs::canonical(file)] = names_in_script(read_file(file));
    }
  }
  if (scripts.empty()) {
    return {};
  }
  std::istringstream lines(ask_slurm({"squeue", "--noheader", "--array", "--all",
                                      "--format=%K %T %o", "--user=" + std::to_string(getuid())}));
  std::map<std::string, std::string> states;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::size_t task = 0;
    std::string state;
    std::string script;
    if (std::getline(fields >> task >> state >> std::ws, script) && task < scripts[script].size()) {
      std::string& known = states[scripts[script][task]];
      known = known.empty() || known == "COMPLETING" ? state : known;
    }
  }
  return states;
}

/// Where the cluster does not say, or allows no arrays, sbatch will have the last word.
std::size_t largest_array() {
  std::size_t largest = 1000;
  const std::string settings = run_process({"scontrol", "show", "config"}).out;
  for (const std::string_view name : {"MaxArraySize", "max_array_tasks"}) {
    if (const std::size_t at = settings.find(name); at != std::string::npos) {
      const std::size_t limit = std::strtoul(&settings[settings.find('=', at) + 1], nullptr, 10);
      largest = limit > 0 ? std::min(largest, limit) : largest;
    }
  }
  return largest;
}

/// Returns the job's id.
std::string submit_array(const SweepPlan& plan, std::span<const std::string> names,
                         std::optional<int> jobs, const std::vector<std::string>& arguments) {
  const std::string text = batch_script(plan.folder, names);
  const fs::path script = fs::canonical(plan.folder.slurm()) / (sha256(text).substr(0, 12) + ".sh");
  write_file(script, text);
  std::vector<std::string> command{
      "sbatch",
      "--parsable",
      "--requeue",
      "--open-mode=append",
      "--job-name=netkiln-" + safe_name(plan.record.name),
      "--output=" + log_pattern(plan.folder.slurm()),
      fmt::format("--array=0-{}{}", names.size() - 1, jobs ? fmt::format("%{}", *jobs) : "")};
  command.insert(command.end(), arguments.begin(), arguments.end());
  command.push_back(script);
  const std::string answer = ask_slurm(command);
  return answer.substr(0, answer.find_first_of(";\n"));
}

}  // namespace

std::vector<std::string> SlurmOptions::for_sbatch() const {
  std::vector<std::string> words;
  for (const auto& [option, value] :
       {std::pair{"--partition=", partition}, {"--time=", time}, {"--mem=", memory}}) {
    if (!value.empty()) {
      words.push_back(option + value);
    }
  }
  for (const std::string& word : arguments) {
    if (!word.starts_with('-') || (!word.starts_with("--") && word.size() == 2 && word != "-H")) {
      throw InputError("'" + word + "' is not a whole option of sbatch",
                       "give each in its long form as one word, as in --sbatch=--account=lab");
    }
    if (word.starts_with("-a") || word.starts_with("--array") || word.starts_with("--wrap")) {
      throw InputError("a sweep sets '" + word + "' by itself",
                       "--jobs N limits the tasks that run at once");
    }
    words.push_back(word);
  }
  return words;
}

void submit_to_slurm(const SweepPlan& plan, const std::vector<std::string>& sbatch_arguments,
                     std::optional<int> jobs) {
  ask_slurm({"sbatch", "--version"});
  fs::create_directories(plan.folder.slurm());
  std::map<std::string, std::string> states = queued_trials(plan.folder);
  std::vector<std::string> names;
  for (const Trial& due : plan.due) {
    // A task that is ending may have been cancelled. If not, the new one finds nothing to do.
    if (const std::string& state = states[due.name]; state.empty() || state == "COMPLETING") {
      names.push_back(due.name);
    }
  }
  if (names.size() < plan.due.size()) {
    note(fmt::format("{} of them already in the queue", plan.due.size() - names.size()));
  }
  const std::size_t largest = names.empty() ? 0 : largest_array();
  std::string last_job;
  for (std::size_t first = 0; first < names.size(); first += largest) {
    const auto part = std::span(names).subspan(first, std::min(largest, names.size() - first));
    std::vector<std::string> arguments = sbatch_arguments;
    if (jobs && !last_job.empty()) {
      // Slurm limits each array by itself, so they take turns.
      arguments.push_back("--dependency=afterany:" + last_job);
    }
    last_job = submit_array(plan, part, jobs, arguments);
    note(fmt::format("submitted job {}, an array of {}", last_job, part.size()));
  }
}

void wait_for_slurm(const SweepPlan& plan) {
  constexpr int most_silences = 10;
  constexpr std::chrono::milliseconds longest_pause{15'000};
  SweepProgress progress(plan);
  int silences = 0;
  // Each question costs the cluster's controller something, so they get rarer.
  for (std::chrono::milliseconds pause{500};; pause = std::min(pause * 11 / 10, longest_pause)) {
    std::map<std::string, std::string> states;
    try {
      states = queued_trials(plan.folder);
      silences = 0;
    } catch (const InputError& error) {
      if (++silences == most_silences) {
        throw std::runtime_error(error.diagnostics().front().message);
      }
      std::this_thread::sleep_for(longest_pause);
      continue;
    }
    bool waiting = false;
    for (std::size_t position = 0; position < plan.due.size(); ++position) {
      const bool queued = states.contains(plan.due[position].name);
      progress.update(position, 0, !queued);
      waiting = waiting || queued;
    }
    if (!waiting) {
      return;
    }
    progress.set_running(
        std::ranges::count_if(states, [](auto& each) { return each.second == "RUNNING"; }));
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace netkiln
