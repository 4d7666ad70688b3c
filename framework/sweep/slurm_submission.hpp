#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sweep/plan.hpp"
#include "sweep/slurm_client.hpp"

namespace netkiln {

/// Gets the tasks of a plan's round and of all later ones into the queue, each once. An array holds
/// tasks of one round, and Slurm starts it when those of the earlier rounds have ended.
class SlurmSubmission {
 public:
  SlurmSubmission(const SweepPlan& plan, std::vector<std::string> arguments,
                  std::optional<int> jobs);

  const std::vector<std::string>& unsent() const { return unsent_; }

  /// The caller has the sweep's lock. Returns false if sbatch only tried the job out.
  bool begin();
  /// Submits more if jobs have left the queue, and returns the tasks in it.
  std::map<std::string, SlurmTask> go_on();
  /// Submits no more, and takes back the tasks that have not started.
  void withdraw();

 private:
  SlurmQueue drop_those_in_hand();
  bool submit_what_fits(std::size_t queued, std::size_t size);
  SbatchAnswer submit_array(std::size_t size, const SbatchAnswer& last) const;

  const SweepPlan& plan_;
  std::vector<std::string> arguments_;
  std::optional<int> jobs_;
  SlurmClient slurm_;
  std::size_t largest_;
  /// Each task's round.
  std::map<std::string, std::size_t> rounds_;
  /// In the order of their rounds.
  std::vector<std::string> unsent_;
  /// The arrays in the queue, each with its round.
  std::map<SlurmJob, std::size_t> arrays_;
  /// How many jobs the user had when the cluster took no more.
  std::size_t full_at_ = 0;
};

}  // namespace netkiln
