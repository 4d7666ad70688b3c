#include "sweep/slurm_submission.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/console.hpp"
#include "sweep/slurm_script.hpp"

namespace netkiln {

SlurmSubmission::SlurmSubmission(const SweepPlan& plan, std::vector<std::string> arguments,
                                 std::optional<int> jobs)
    : plan_(plan),
      arguments_(std::move(arguments)),
      jobs_(jobs),
      slurm_(plan.folder, arguments_),
      largest_(slurm_.largest_array()) {
  for (const SweepTask& due : plan.round.due) {
    rounds_[unsent_.emplace_back(due.name)] = plan.round.number;
  }
  for (std::size_t round = plan.round.number + 1; round < round_count(plan.record); ++round) {
    for (const std::string& name : task_names(plan.record, round)) {
      rounds_[unsent_.emplace_back(name)] = round;
    }
  }
}

bool SlurmSubmission::begin() {
  const SlurmQueue queue = drop_those_in_hand();
  if (unsent_.size() < rounds_.size()) {
    note(fmt::format("{} of {} already in the queue", rounds_.size() - unsent_.size(),
                     rounds_.size() == plan_.round.due.size() ? "them" : "its tasks"));
  }
  return submit_what_fits(queue.jobs, largest_);
}

std::map<std::string, SlurmTask> SlurmSubmission::go_on() {
  const SlurmQueue queue = slurm_.queue();
  // Under --jobs arrays take turns, so many small ones would leave places unused.
  if (unsent_.empty() || queue.jobs >= full_at_ || (jobs_ && !queue.tasks.empty())) {
    return queue.tasks;
  }
  if (const auto lock = FileLock::try_for(plan_.folder.claim())) {
    if (!submit_what_fits(drop_those_in_hand().jobs, std::min(full_at_ - queue.jobs, largest_))) {
      unsent_.clear();
    }
  }
  return slurm_.queue().tasks;
}

void SlurmSubmission::withdraw() {
  unsent_.clear();
  std::set<SlurmJob> waiting;
  for (const auto& [name, task] : slurm_.queue().tasks) {
    if (rounds_.contains(name) && task.state == "PENDING") {
      waiting.insert(task.jobs.begin(), task.jobs.end());
    }
  }
  for (const SlurmJob& job : waiting) {
    SlurmClient::cancel_pending(job);
  }
}

// Another command may have submitted or trained some.
SlurmQueue SlurmSubmission::drop_those_in_hand() {
  SlurmQueue queue = slurm_.queue();
  const SweepRound now = current_round(plan_.folder, plan_.record);
  std::set<std::string> due;
  for (const SweepTask& task : now.due) {
    due.insert(task.name);
  }
  std::vector<std::string> left;
  for (const std::string& name : unsent_) {
    const std::size_t round = rounds_.at(name);
    const bool is_done = round <= now.number && !due.contains(name);
    // A task that is ending may have been cancelled. If not, the new one finds nothing to do.
    const auto task = queue.tasks.find(name);
    const bool is_queued = task != queue.tasks.end() && task->second.state != "COMPLETING";
    // One that does not wait for a task that is submitted now would come too soon.
    const bool comes_too_soon = !left.empty() && rounds_.at(left.front()) < round;
    if (!is_done && (!is_queued || comes_too_soon)) {
      left.push_back(name);
    }
  }
  unsent_ = std::move(left);
  arrays_.clear();
  for (const auto& [name, task] : queue.tasks) {
    for (const SlurmJob& job : rounds_.contains(name) ? task.jobs : std::set<SlurmJob>()) {
      arrays_[job] = rounds_.at(name);
    }
  }
  return queue;
}

// A limit may be on the user, the account, the partition or the quality of service, and may be
// shared with other people. So it is found by halving a refused array.
bool SlurmSubmission::submit_what_fits(std::size_t queued, std::size_t size) {
  SbatchAnswer last;
  while (size > 0 && !unsent_.empty()) {
    const std::size_t round = rounds_.at(unsent_.front());
    const std::size_t count = std::min<std::size_t>(
        size,
        std::ranges::count_if(unsent_, [&](auto& name) { return rounds_.at(name) == round; }));
    SbatchAnswer answer = submit_array(count, last);
    if (answer.full && count == 1 && queued == 0) {
      throw InputError("sbatch takes no job, though you have none in the queue:\n" + answer.words,
                       "try later, or with another --partition, or --sbatch=--account=NAME");
    }
    if (answer.full) {
      size = count / 2;
      continue;
    }
    if (answer.job.id.empty()) {
      print_above_bar("nothing was submitted: " + answer.words);
      return false;
    }
    note(fmt::format("submitted job {}{}, an array of {}", answer.job.id,
                     answer.job.cluster.empty() ? "" : " to " + answer.job.cluster, count));
    unsent_.erase(unsent_.begin(), unsent_.begin() + static_cast<Index>(count));
    arrays_[answer.job] = round;
    queued += count;
    last = std::move(answer);
  }
  full_at_ = queued;
  return true;
}

SbatchAnswer SlurmSubmission::submit_array(std::size_t size, const SbatchAnswer& last) const {
  std::vector<std::string> arguments{
      "--requeue", "--open-mode=append", "--job-name=netkiln-" + safe_name(plan_.record.name),
      "--output=" + log_pattern(plan_.folder.slurm()),
      fmt::format("--array=0-{}{}", size - 1, jobs_ ? fmt::format("%{}", *jobs_) : "")};
  arguments.insert(arguments.end(), arguments_.begin(), arguments_.end());
  std::string before;
  std::string cluster;
  for (const auto& [job, round] : arrays_) {
    // Slurm limits each array by itself, so under --jobs they take turns.
    if (round < rounds_.at(unsent_.front()) || (jobs_ && job == last.job)) {
      before += ':' + job.id;
    }
    // A job can wait only for those of its own cluster.
    if (round_count(plan_.record) > 1 || (jobs_ && job == last.job)) {
      cluster = job.cluster;
    }
  }
  if (!before.empty()) {
    arguments.push_back("--dependency=afterany" + before);
  }
  if (!cluster.empty()) {
    arguments.push_back("--clusters=" + cluster);
  }
  return slurm_.submit(batch_script(plan_.folder, std::span(unsent_).first(size), arguments_),
                       arguments);
}

}  // namespace netkiln
