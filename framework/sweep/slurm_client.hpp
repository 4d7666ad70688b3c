#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sweep/sweep_folder.hpp"

namespace netkiln {

/// An array.
struct SlurmJob {
  std::string id;
  std::string cluster;

  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is one that the compiler writes.
  auto operator<=>(const SlurmJob&) const = default;
};

struct SlurmTask {
  /// Such as "RUNNING".
  std::string state;
  /// More than one, if it was submitted again.
  std::set<SlurmJob> jobs;
};

struct SlurmQueue {
  /// Those of the sweep, by name.
  std::map<std::string, SlurmTask> tasks;
  /// All of the user's jobs and tasks, of any sweep or none.
  std::size_t jobs = 0;
};

struct SbatchAnswer {
  /// Its id is empty if nothing was submitted.
  SlurmJob job = {};
  /// It was refused because a user may have only so many jobs, so a smaller one may pass.
  bool full = false;
  std::string words = {};
};

/// Throws InputError unless Slurm's commands can be run here.
void require_slurm();

/// Slurm's commands, for one sweep. Their failures are InputErrors with Slurm's own message.
/// Among the names of clusters, the empty one stands for the cluster at hand.
class SlurmClient {
 public:
  /// `arguments` are the user's own for sbatch.
  SlurmClient(SweepFolder folder, const std::vector<std::string>& arguments);

  /// Of every cluster that the sweep has been, or is being, submitted to.
  SlurmQueue queue() const;
  std::size_t largest_array() const;
  SbatchAnswer submit(const std::string& script, std::vector<std::string> arguments) const;
  /// Takes back those of its tasks that have not started.
  static void cancel_pending(const SlurmJob& job);

 private:
  std::set<std::string> used_clusters() const;
  void note_cluster(const std::string& cluster) const;

  SweepFolder folder_;
  std::set<std::string> asked_clusters_{""};
};

}  // namespace netkiln
