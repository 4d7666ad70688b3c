#include "sweep/slurm_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/shell_word.hpp"
#include "sweep/slurm_client.hpp"
#include "sweep/slurm_script.hpp"

namespace netkiln {

SlurmRun::SlurmRun(const SlurmOptions& options, int nodes)
    : arguments_{fmt::format("--nodes={}", nodes), "--requeue", "--open-mode=append"} {
  const std::vector<std::string> given = options.for_sbatch();
  const auto is_given = [&given](std::string_view option, std::string_view other) {
    return std::ranges::any_of(given, [&](const std::string& word) {
      return word.starts_with(option) || word.starts_with(other);
    });
  };
  if (!is_given("--ntasks", "-n")) {
    arguments_.emplace_back("--ntasks-per-node=1");
  }
  if (!is_given("--cpus-per-task", "-c")) {
    arguments_.emplace_back("--exclusive");
    // The whole node's cores do not bring its memory with them.
    if (!is_given("--mem=", "--mem-per-") && std::getenv("SBATCH_MEM_PER_NODE") == nullptr) {
      arguments_.emplace_back("--mem=0");
    }
  }
  arguments_.insert(arguments_.end(), given.begin(), given.end());
  require_slurm();
}

std::string SlurmRun::submit(const std::filesystem::path& folder,
                             const std::vector<std::string>& words) const {
  const std::filesystem::path run = std::filesystem::canonical(folder);
  std::string command = shell_word(program_path().string()) + " resume " + shell_word(run.string());
  for (const std::string& word : words) {
    command += ' ' + shell_word(word);
  }
  // One process needs no MPI. srun does not take the job's count of CPUs by itself. Every task
  // is sure to start here, so a slow node is given time.
  const std::string script = fmt::format(R"(#!/bin/bash
{0}[[ $SLURM_TASKS_PER_NODE != 1 ]] || exec {1}
exec srun --mpi=pmix --kill-on-bad-exit --export=ALL \
  ${{SLURM_CPUS_PER_TASK:+--cpus-per-task=$SLURM_CPUS_PER_TASK}} {1} --join-timeout=600
)",
                                         exports_for_task(arguments_), command);
  // Beside the run, since all that lies in it is its own.
  const std::string log = run.string() + ".log";
  std::vector<std::string> sbatch{"sbatch", "--job-name=netkiln",
                                  "--output=" + literal_pattern(log)};
  sbatch.insert(sbatch.end(), arguments_.begin(), arguments_.end());
  const ProcessResult result = run_process(sbatch, script);
  if (result.status != 0) {
    throw InputError("sbatch failed:\n" + result.err.substr(0, result.err.rfind('\n')),
                     "nothing is lost; submit the run again with: netkiln resume --slurm " +
                         shell_word(folder.string()));
  }
  return fmt::format("{}{}log: {}\nrun: {}\n", result.err, result.out, log, folder.string());
}

}  // namespace netkiln
