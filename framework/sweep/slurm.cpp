#include "sweep/slurm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "support/console.hpp"
#include "sweep/progress.hpp"
#include "sweep/slurm_submission.hpp"

namespace netkiln {
namespace {

/// Stays until the queue has no task of the plan's round.
void wait_for_round(const SweepPlan& plan, SlurmSubmission& submission, const Budget& budget) {
  constexpr int most_silences = 10;
  constexpr std::chrono::milliseconds longest_pause{15'000};
  SweepProgress progress(plan);
  int silences = 0;
  // Each question costs the cluster's controller something, so they get rarer.
  for (std::chrono::milliseconds pause{500};; pause = std::min(pause * 11 / 10, longest_pause)) {
    std::map<std::string, SlurmTask> tasks;
    try {
      if (budget.is_spent()) {
        submission.withdraw();
      }
      tasks = submission.go_on();
      silences = 0;
    } catch (const InputError& error) {
      if (++silences == most_silences) {
        throw std::runtime_error(error.diagnostics().front().message);
      }
      std::this_thread::sleep_for(longest_pause);
      continue;
    }
    for (const std::string& name : submission.unsent()) {
      tasks.try_emplace(name);
    }
    bool waiting = false;
    for (std::size_t position = 0; position < plan.round.due.size(); ++position) {
      const bool queued = tasks.contains(plan.round.due[position].name);
      progress.update(position, 0, !queued);
      waiting = waiting || queued;
    }
    if (!waiting) {
      return;
    }
    progress.set_running(
        std::ranges::count_if(tasks, [](auto& each) { return each.second.state == "RUNNING"; }));
    std::this_thread::sleep_for(pause);
  }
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
      throw InputError("netkiln sets '" + word + "' by itself",
                       "in a sweep, --jobs N limits the tasks that run at once");
    }
    // A quiet sbatch would not tell the job's number, and its words are not shown anyway.
    if (word != "--quiet") {
      words.push_back(word);
    }
  }
  return words;
}

bool train_on_slurm(SweepPlan& plan, const std::vector<std::string>& sbatch_arguments,
                    std::optional<int> jobs, bool wait, const Budget& budget) {
  SlurmSubmission submission(plan, sbatch_arguments, jobs);
  budget.save(plan.folder);
  if (!submission.begin()) {
    return false;
  }
  plan.lock.reset();
  if (!submission.unsent().empty()) {
    const std::string rest =
        fmt::format("the cluster limits your jobs, so {} of the runs are not submitted yet; ",
                    submission.unsent().size());
    if (wait) {
      note(rest + "they follow as others end");
    } else {
      warn(rest + "give the same command later, or add --wait to submit them as others end");
    }
  }
  if (wait) {
    do {
      wait_for_round(plan, submission, budget);
    } while (plan.next_round());
    if (round_count(plan.record) > 1) {
      // Later rounds have nothing to do now, whether the sweep is over or a task has failed.
      submission.withdraw();
    }
  } else {
    note("'netkiln compare' on that folder shows the results so far");
  }
  return wait;
}

}  // namespace netkiln
