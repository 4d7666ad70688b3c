#include "distributed/team_run.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "archive/platform.hpp"
#include "config/yaml.hpp"
#include "distributed/team_stepper.hpp"
#include "loader/plugin_files.hpp"
#include "support/console.hpp"
#include "support/hash.hpp"
#include "support/interrupts.hpp"
#include "support/messages.hpp"
#include "train/batching.hpp"

namespace netkiln {
namespace {

/// What one process has prepared.
struct ProcessReport {
  std::string name;
  std::string failure = {};
  std::string experiment = {};
  std::string data = {};
  Entries<std::string> platform = current_platform();
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProcessReport, name, failure, experiment, data, platform)

/// A node may keep its copy of a file elsewhere.
Value without_paths(Value value) {
  if (value.kind == Value::Kind::path) {
    value.text.clear();
  }
  for (Value& item : value.items) {
    item = without_paths(item);
  }
  return value;
}

ProcessReport report_of(const Team& team, const Setup& setup) {
  std::string experiment = to_yaml(without_paths(setup.experiment.tree));
  for (const Path& plugin : setup.experiment.plugins) {
    experiment += loaded_plugin(plugin.text).sha256;
  }
  std::string data = setup.network.encoding.to_json();
  for (const DataFile& file : setup.data.files) {
    data += file.sha256;
  }
  for (const auto& [name, split] : setup.data.splits) {
    data += fmt::format("{} {}", name, split->rows());
  }
  return {describe_process(team.rank()), "", sha256(experiment), sha256(data)};
}

std::vector<ProcessReport> gather_reports(Team& team, const ProcessReport& own) {
  std::string bytes;
  nlohmann::json::to_cbor(nlohmann::json(own), bytes);
  std::vector<ProcessReport> reports;
  together(team, {Order::Kind::report}, [&] {
    for (const std::string& each : team.gather(bytes)) {
      reports.push_back(nlohmann::json::from_cbor(each));
    }
  });
  return reports;
}

void require_same_platform(const ProcessReport& other, bool is_portable) {
  const Entries<std::string> platform = current_platform();
  const std::map<std::string, std::string> theirs(other.platform.begin(), other.platform.end());
  for (const auto& [name, own] : platform) {
    const bool is_of_machine = name == "cpu" || name == "instruction_set" || name == "libc" ||
                               name == "onednn" || name == "zlib";
    const std::string value = theirs.contains(name) ? theirs.at(name) : "";
    if (value == own || (is_of_machine && is_portable)) {
      continue;
    }
    const std::string difference = fmt::format("its {} is {}, not {}", name, value, own);
    throw is_of_machine
        ? InputError(other.name + " would round differently: " + difference,
                     "set training.arithmetic=portable, or use nodes that are alike")
        : InputError(other.name + " runs another build of netkiln: " + difference,
                     "start the same program on every node");
  }
}

void require_alike(const ProcessReport& other, const ProcessReport& own, bool is_portable) {
  if (!other.failure.empty()) {
    throw InputError(other.name + " cannot start:\n" + other.failure,
                     "every node needs the experiment, its plugins and its data");
  }
  require_same_platform(other, is_portable);
  if (other.experiment != own.experiment) {
    throw InputError(other.name + " has another experiment, or other plugins",
                     "give all the same command; for a run in each task, use srun --mpi=none");
  }
  if (other.data != own.data) {
    throw InputError(other.name + " sees other data", "give every node the same files");
  }
}

void follow(Team& team, const std::function<Setup()>& prepare) {
  set_quiet(true);
  std::optional<Setup> setup;
  std::optional<TeamStepper> stepper;
  ProcessReport report{describe_process(team.rank())};
  try {
    stepper.emplace(setup.emplace(prepare()), team);
    report = report_of(team, *setup);
  } catch (const std::exception& error) {
    // The leader mostly has the same one, and it should be shown once.
    report.failure = error.what();
  }
  for (Order order; (order = await_order(team)).kind != Order::Kind::end;) {
    if (order.kind == Order::Kind::report) {
      gather_reports(team, report);
      catch_interrupts();
    } else {
      stepper.value().obey(order);
    }
  }
}

}  // namespace

int lead_or_follow(const Joining& joining, const std::function<int(Team*)>& lead,
                   const std::function<Setup()>& prepare) {
  const std::unique_ptr<Team> team = join_mpi_team(joining);
  if (!team) {
    return lead(nullptr);
  }
  const auto dismiss = [&team] { together(*team, {Order::Kind::end}, [] {}); };
  try {
    if (!team->leads()) {
      follow(*team, prepare);
      return 0;
    }
    const int status = lead(team.get());
    dismiss();
    return status;
  } catch (const std::exception& error) {
    if (team->is_at_work || !team->leads()) {
      abort_mpi_team(fmt::format("error: {}: {}", describe_process(team->rank()), error.what()));
    }
    dismiss();
    throw;
  }
}

void require_shard_for_each(int processes, const Setup& setup) {
  if (const int shards =
          Partition(setup.network.model, setup.batch_rows, true, training_batching(setup)).shards;
      processes > shards) {
    throw InputError(
        fmt::format("there are {} processes, but a batch of {} is only {} for this model",
                    processes, counted(setup.batch_rows, "row"), counted(shards, "shard")),
        fmt::format("use at most {}, or a larger batch or training.micro_batch; 'netkiln check' "
                    "shows the limit",
                    shards),
        setup.experiment.place("training.batch_size"));
  }
}

std::unique_ptr<Stepper> make_stepper(const Setup& setup, Team* team) {
  if (team == nullptr) {
    return std::make_unique<Stepper>(setup);
  }
  require_shard_for_each(team->size(), setup);
  const ProcessReport own = report_of(*team, setup);
  for (const ProcessReport& other : gather_reports(*team, own)) {
    require_alike(other, own, setup.network.model.arithmetic() == Arithmetic::portable);
  }
  return std::make_unique<TeamStepper>(setup, *team);
}

}  // namespace netkiln
