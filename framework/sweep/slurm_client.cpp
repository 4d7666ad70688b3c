#include "sweep/slurm_client.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <netkiln/error.hpp>
#include <sstream>

#include "support/descriptor.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "sweep/slurm_script.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> pieces_of(const std::string& text, char separator = '\n') {
  std::istringstream stream(text);
  std::vector<std::string> pieces;
  for (std::string piece; std::getline(stream, piece, separator);) {
    pieces.push_back(piece);
  }
  return pieces;
}

std::string without_last_line_ends(std::string text) {
  text.erase(text.find_last_not_of('\n') + 1);
  return text;
}

void require_success(const std::string& program, const ProcessResult& result) {
  if (result.status == not_found_status) {
    throw InputError(without_last_line_ends(result.err),
                     "use --slurm on a cluster's login node, or leave it out to train here");
  }
  if (result.status != 0) {
    throw InputError(program + " failed:\n" + without_last_line_ends(result.err),
                     "nothing is lost: the same command submits what is missing");
  }
}

/// Asks one cluster, without the variables by which people narrow their own view of the queue.
ProcessResult ask_cluster(const std::string& cluster, std::vector<std::string> command) {
  if (!cluster.empty()) {
    command.insert(command.begin() + 1, "--clusters=" + cluster);
  }
  return run_process(command, {}, {}, {"SQUEUE_", "SCANCEL_", "SLURM_CLUSTERS="});
}

/// Slurm names the limit, as in QOSMaxSubmitJobPerUserLimit, or else only lists what it may be.
bool is_submit_limit(const std::string& message) {
  const auto has = [&message](const char* part) { return message.find(part) != std::string::npos; };
  return has("SubmitJob") || (has("job submit limit") && !has("Limit"));
}

/// `--parsable` prints JOB or JOB;CLUSTER, and a site's own sbatch may print more around that.
void read_job(const std::string& output, SbatchAnswer& answer) {
  for (const std::string& line : pieces_of(output)) {
    const std::size_t end = std::min(line.find_first_not_of("0123456789"), line.size());
    if (end > 0 && (end == line.size() || line[end] == ';')) {
      answer.job = {line.substr(0, end), line.substr(std::min(end + 1, line.size()))};
    }
  }
}

}  // namespace

void require_slurm() { require_success("sbatch", run_process({"sbatch", "--version"})); }

SlurmClient::SlurmClient(SweepFolder folder, const std::vector<std::string>& arguments)
    : folder_(std::move(folder)) {
  require_slurm();
  fs::create_directories(folder_.slurm());
  std::string names;
  for (const char* variable : {"SBATCH_CLUSTERS", "SLURM_CLUSTERS"}) {
    if (const char* value = std::getenv(variable)) {
      names += std::string(value) + ',';
    }
  }
  for (const std::string& word : arguments) {
    for (const std::string_view option : {"--clusters=", "--cluster=", "-M"}) {
      names = word.starts_with(option) ? word.substr(option.size()) : names;
    }
  }
  if (const std::vector<std::string> asked = pieces_of(names, ','); !asked.empty()) {
    asked_clusters_ = {asked.begin(), asked.end()};
  }
}

std::set<std::string> SlurmClient::used_clusters() const {
  const auto names = pieces_of(fs::exists(folder_.clusters()) ? read_file(folder_.clusters()) : "");
  return {names.begin(), names.end()};
}

void SlurmClient::note_cluster(const std::string& cluster) const {
  if (!used_clusters().contains(cluster)) {
    OutputFile(folder_.clusters(), O_CREAT | O_APPEND).write(cluster + '\n');
  }
}

// The queue names every task's script, and the script names its trials, so there is no list of
// jobs that a crash could leave out of date.
SlurmQueue SlurmClient::queue() const {
  std::map<std::string, std::vector<std::string>> scripts;
  for (const fs::directory_entry& found : fs::directory_iterator(folder_.slurm())) {
    if (const fs::path& file = found.path(); file.extension() == ".sh") {
      scripts[fs::canonical(file)] = names_in_script(read_file(file));
    }
  }
  std::set<std::string> clusters = used_clusters();
  clusters.insert(asked_clusters_.begin(), asked_clusters_.end());
  SlurmQueue queue;
  for (const std::string& cluster : clusters) {
    const ProcessResult result =
        ask_cluster(cluster, {"squeue", "--noheader", "--array", "--all", "--format=%K %F %T %o",
                              "--user=" + std::to_string(getuid())});
    require_success("squeue", result);
    for (const std::string& line : pieces_of(result.out)) {
      queue.jobs += line.empty() || line.starts_with("CLUSTER:") ? 0 : 1;
      std::istringstream fields(line);
      std::size_t task = 0;
      std::string job;
      std::string state;
      std::string script;
      if (std::getline(fields >> task >> job >> state >> std::ws, script) &&
          task < scripts[script].size()) {
        SlurmTask& known = queue.tasks[scripts[script][task]];
        known.state = known.state.empty() || known.state == "COMPLETING" ? state : known.state;
        known.jobs.insert({job, cluster});
      }
    }
  }
  return queue;
}

// It may have left the queue meanwhile, and one that stays finds nothing to do.
void SlurmClient::cancel_pending(const SlurmJob& job) {
  ask_cluster(job.cluster, {"scancel", "--state=PENDING", job.id});
}

// Where a cluster does not say, or allows no arrays, sbatch will have the last word.
std::size_t SlurmClient::largest_array() const {
  std::size_t largest = 1000;
  for (const std::string& cluster : asked_clusters_) {
    const std::string settings = ask_cluster(cluster, {"scontrol", "show", "config"}).out;
    for (const std::string_view name : {"MaxArraySize", "max_array_tasks"}) {
      if (const std::size_t at = settings.find(name); at != std::string::npos) {
        const std::size_t limit = std::strtoul(&settings[settings.find('=', at) + 1], nullptr, 10);
        largest = limit > 0 ? std::min(largest, limit) : largest;
      }
    }
  }
  return largest;
}

SbatchAnswer SlurmClient::submit(const std::string& script,
                                 std::vector<std::string> arguments) const {
  const fs::path file = fs::canonical(folder_.slurm()) / (sha256(script).substr(0, 12) + ".sh");
  const bool is_new = !fs::exists(file);
  write_file(file, script);
  arguments.insert(arguments.begin(), {"sbatch", "--parsable"});
  arguments.push_back(file);
  const ProcessResult result = run_process(arguments);
  SbatchAnswer answer{.full = result.status != 0 && is_submit_limit(result.err),
                      .words = without_last_line_ends(result.err + result.out)};
  if (answer.full) {
    if (is_new) {
      fs::remove(file);
    }
    return answer;
  }
  require_success("sbatch", result);
  read_job(result.out, answer);
  note_cluster(answer.job.cluster);
  return answer;
}

}  // namespace netkiln
