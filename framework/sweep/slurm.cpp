#include "sweep/slurm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "support/console.hpp"
#include "sweep/progress.hpp"
#include "sweep/slurm_client.hpp"
#include "sweep/slurm_script.hpp"
#include "sweep/study.hpp"

namespace netkiln {
namespace {

/// Gets a plan's due trials into the queue, each once.
class SlurmSubmission {
 public:
  SlurmSubmission(const SweepPlan& plan, std::vector<std::string> arguments,
                  std::optional<int> jobs)
      : plan_(plan),
        arguments_(std::move(arguments)),
        jobs_(jobs),
        slurm_(plan.folder, arguments_),
        largest_(slurm_.largest_array()) {
    for (const Trial& due : plan.due) {
      unsent_.push_back(due.name);
    }
  }

  const std::vector<std::string>& unsent() const { return unsent_; }

  /// The caller has the sweep's lock. Returns false if sbatch only tried the job out.
  bool begin() {
    const SlurmQueue queue = drop_those_in_hand();
    if (unsent_.size() < plan_.due.size()) {
      note(fmt::format("{} of them already in the queue", plan_.due.size() - unsent_.size()));
    }
    return submit_what_fits(queue.jobs, largest_);
  }

  /// Submits more if jobs have left the queue, and returns the state of each trial in it.
  std::map<std::string, std::string> go_on() {
    const SlurmQueue queue = slurm_.queue();
    // Under --jobs arrays take turns, so many small ones would leave places unused.
    if (unsent_.empty() || queue.jobs >= full_at_ || (jobs_ && !queue.states.empty())) {
      return queue.states;
    }
    if (const auto lock = FileLock::try_for(plan_.folder.claim())) {
      if (!submit_what_fits(drop_those_in_hand().jobs, std::min(full_at_ - queue.jobs, largest_))) {
        unsent_.clear();
      }
    }
    return slurm_.queue().states;
  }

 private:
  /// Another command may have submitted or trained some.
  SlurmQueue drop_those_in_hand() {
    SlurmQueue queue = slurm_.queue();
    std::erase_if(unsent_, [&](const std::string& name) {
      // A task that is ending may have been cancelled. If not, the new one finds nothing to do.
      const auto task = queue.states.find(name);
      return (task != queue.states.end() && task->second != "COMPLETING") ||
             open_trial(plan_.folder, {name, {}}).finished();
    });
    return queue;
  }

  /// A limit may be on the user, the account, the partition or the quality of service, and may be
  /// shared with other people. So it is found by halving a refused array.
  bool submit_what_fits(std::size_t queued, std::size_t size) {
    SbatchAnswer last;
    while (size > 0 && !unsent_.empty()) {
      size = std::min(size, unsent_.size());
      SbatchAnswer answer = submit_array(size, last);
      if (answer.full && size == 1 && queued == 0) {
        throw InputError("sbatch takes no job, though you have none in the queue:\n" + answer.words,
                         "try later, or with another --partition, or --sbatch=--account=NAME");
      }
      if (answer.full) {
        size /= 2;
        continue;
      }
      if (answer.job.empty()) {
        print_above_bar("nothing was submitted: " + answer.words);
        return false;
      }
      note(fmt::format("submitted job {}{}, an array of {}", answer.job,
                       answer.cluster.empty() ? "" : " to " + answer.cluster, size));
      unsent_.erase(unsent_.begin(), unsent_.begin() + static_cast<Index>(size));
      queued += size;
      last = std::move(answer);
    }
    full_at_ = queued;
    return true;
  }

  SbatchAnswer submit_array(std::size_t size, const SbatchAnswer& last) const {
    std::vector<std::string> arguments{
        "--requeue", "--open-mode=append", "--job-name=netkiln-" + safe_name(plan_.record.name),
        "--output=" + log_pattern(plan_.folder.slurm()),
        fmt::format("--array=0-{}{}", size - 1, jobs_ ? fmt::format("%{}", *jobs_) : "")};
    arguments.insert(arguments.end(), arguments_.begin(), arguments_.end());
    if (jobs_ && !last.job.empty()) {
      // Slurm limits each array by itself, so they take turns, which works within one cluster.
      arguments.push_back("--dependency=afterany:" + last.job);
      if (!last.cluster.empty()) {
        arguments.push_back("--clusters=" + last.cluster);
      }
    }
    return slurm_.submit(batch_script(plan_.folder, std::span(unsent_).first(size), arguments_),
                         arguments);
  }

  const SweepPlan& plan_;
  std::vector<std::string> arguments_;
  std::optional<int> jobs_;
  SlurmClient slurm_;
  std::size_t largest_;
  std::vector<std::string> unsent_;
  /// How many jobs the user had when the cluster took no more.
  std::size_t full_at_ = 0;
};

void wait_for_slurm(const SweepPlan& plan, SlurmSubmission& submission) {
  constexpr int most_silences = 10;
  constexpr std::chrono::milliseconds longest_pause{15'000};
  SweepProgress progress(plan);
  int silences = 0;
  // Each question costs the cluster's controller something, so they get rarer.
  for (std::chrono::milliseconds pause{500};; pause = std::min(pause * 11 / 10, longest_pause)) {
    std::map<std::string, std::string> states;
    try {
      states = submission.go_on();
      silences = 0;
    } catch (const InputError& error) {
      if (++silences == most_silences) {
        throw std::runtime_error(error.diagnostics().front().message);
      }
      std::this_thread::sleep_for(longest_pause);
      continue;
    }
    for (const std::string& name : submission.unsent()) {
      states.emplace(name, "UNSENT");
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
    // A quiet sbatch would not tell the job's number, and its words are not shown anyway.
    if (word != "--quiet") {
      words.push_back(word);
    }
  }
  return words;
}

bool train_on_slurm(SweepPlan& plan, const std::vector<std::string>& sbatch_arguments,
                    std::optional<int> jobs, bool wait) {
  SlurmSubmission submission(plan, sbatch_arguments, jobs);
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
    wait_for_slurm(plan, submission);
  } else {
    note("'netkiln compare' on that folder shows the results so far");
  }
  return wait;
}

}  // namespace netkiln
