#include "sweep/sharing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/host.hpp>
#include <set>

#include "archive/find_data.hpp"
#include "archive/layout.hpp"
#include "support/file_lock.hpp"
#include "support/messages.hpp"
#include "sweep/sweep_json.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

/// A sweep with all its members, each by its folder within the sweep.
struct WholeSweep {
  SweepFolder folder;
  SweepRecord record = read_sweep(folder);
  Study study = study_of_sweep(folder, record);
  std::map<std::string, Member> members = {};

  explicit WholeSweep(const StoredFolder& stored) : folder(SweepFolder::of(stored)) {
    for (const Group& group : study.groups) {
      for (const Member& member : group.members) {
        members[member.path.lexically_relative(study.folder)] = member;
      }
    }
    if (study.refit) {
      members[study.refit->path.lexically_relative(study.folder)] = *study.refit;
    }
  }

  std::string title() const { return "the sweep '" + study.folder.string() + "'"; }

  /// A line for each run that cannot be read as the sweep's, or else for a change of its results.
  std::vector<std::string> faults() const {
    std::vector<std::string> lines;
    for (const auto& [name, member] : members) {
      if (member.altered()) {
        lines.push_back(name + " was resumed to another length than the sweep's");
      } else if (!member.run && is_run_folder(folder.path / name)) {
        lines.push_back(name + " is damaged: " + member.error);
      }
    }
    if (lines.empty() && !record_holds(folder, study)) {
      lines.emplace_back(
          "sweep.json does not have the results of its runs; one of them is changed or missing");
    }
    return lines;
  }
};

/// `holders` has the hash of each name that is taken.
void add_shared_data(const Run& run, const fs::path& top, const PackOptions& options,
                     std::map<fs::path, std::string>& holders, Packing& packing) {
  packing.add_bases(run, top);
  const Provenance& provenance = run.info().provenance;
  for (std::size_t i = 0; i < provenance.data.size(); ++i) {
    for (const fs::path& name : shared_data_paths(provenance, i)) {
      const auto [holder, is_new] = holders.try_emplace(name, provenance.data[i].sha256);
      if (is_new) {
        packing.add_data(find_data(run, i, options.data_folder), top / name);
      }
      if (holder->second == provenance.data[i].sha256) {
        break;
      }
    }
  }
}

bool are_same_figures(const Entries<double>& one, const Entries<double>& other) {
  return std::ranges::equal(one, other, [](const auto& a, const auto& b) {
    return a == b || (a.first == b.first && std::isnan(a.second) && std::isnan(b.second));
  });
}

std::optional<Reproduction> reproduce_member(const Member& member,
                                             const ReproduceOptions& reproducing,
                                             const std::vector<std::string>& command) {
  std::vector<Index> rungs;
  for (const auto& figures : member.figures) {
    rungs.push_back(figures.first);
  }
  RunObserver nobody;
  RungMeter meter(rungs, nobody);
  RunOptions options{.command = command, .interruptible = true, .observer = &meter};
  if (member.dropped()) {
    options.pause_at = member.run->info().steps;
  }
  std::optional<Reproduction> result = reproduce_run(*member.run, reproducing, options);
  for (const auto& [step, values] : meter.figures()) {
    // On another CPU they differ as the log does, which has been judged.
    if (result && result->verdict == Verdict::identical &&
        !are_same_figures(values, member.figures.at(step))) {
      result = {Verdict::different, {fmt::format("halving had other figures at step {}", step)}};
    }
  }
  return result;
}

}  // namespace

void pack_sweep(const StoredFolder& sweep, const fs::path& out, const PackOptions& options) {
  const WholeSweep whole(sweep);
  if (FileLock::is_held(whole.folder.claim())) {
    throw InputError(whole.title() + " is still training", "wait for it to end, or stop it");
  }
  if (const std::vector<std::string> faults = whole.faults(); !faults.empty()) {
    throw InputError("in " + whole.title() + ", " + faults.front(),
                     "put the original back, or give the sweep's command again");
  }
  const fs::path top = folder_name_for(whole.record.name);
  Packing packing;
  const auto add_if_there = [&](const fs::path& file) {
    if (fs::exists(file)) {
      packing.add(file, top / file.lexically_relative(whole.folder.path));
    }
  };
  add_if_there(whole.folder.record());
  std::map<fs::path, std::string> holders;
  for (const auto& [name, member] : whole.members) {
    add_if_there(whole.folder.experiment(member.trial.name));
    add_if_there(whole.folder.figures(member.trial.name));
    if (member.run) {
      packing.add_run(*member.run, top / name);
    }
    if (member.run && options.with_data) {
      add_shared_data(*member.run, top, options, holders, packing);
    }
  }
  packing.write(out);
}

Verification verify_sweep(const StoredFolder& sweep, const fs::path& data_folder) {
  const WholeSweep whole(sweep);
  Verification result{whole.faults(), {}};
  std::set<std::string> checked_data;
  for (const auto& [name, member] : whole.members) {
    if (!member.run) {
      continue;
    }
    const RunInfo& info = member.run->info();
    for (const std::string& fault : file_faults(member.run->folder(), info)) {
      result.faults.push_back(fmt::format("{}/{}", name, fault));
    }
    result.files += info.files.size();
    for (std::size_t i = 0; i < info.provenance.data.size(); ++i) {
      if (checked_data.insert(info.provenance.data[i].sha256).second) {
        verify_data(*member.run, i, data_folder, result);
      }
    }
  }
  if (const Index open = whole.study.unsettled(); open > 0) {
    result.remarks.push_back("the sweep is not complete: it has " + counted(open, "run") +
                             " to finish");
  }
  return result;
}

std::optional<Reproduction> reproduce_sweep(const StoredFolder& sweep,
                                            const ReproduceOptions& reproducing,
                                            const std::vector<std::string>& command) {
  const WholeSweep whole(sweep);
  if (const std::vector<std::string> faults = whole.faults(); !faults.empty()) {
    return Reproduction{Verdict::different, faults};
  }
  if (whole.study.unsettled() > 0) {
    throw InputError(whole.title() + " has no result to reproduce: it is not finished",
                     "give the sweep's command again");
  }
  require_free_folder(reproducing.out);
  Reproduction result;
  std::map<Verdict, Index> counts;
  ProgressBar bar("reproducing", std::ssize(whole.members), "runs");
  for (const auto& [name, member] : whole.members) {
    bar.advance();
    if (!member.run) {
      result.findings.push_back(name + ": not checked, since its folder was removed");
      continue;
    }
    ReproduceOptions own = reproducing;
    own.out = own.out.empty() ? own.out : own.out / name;
    const std::optional<Reproduction> each = reproduce_member(member, own, command);
    if (!each || caught_interrupt() != 0) {
      return std::nullopt;
    }
    note(fmt::format("{}: {}", name, verdict_name(each->verdict)));
    ++counts[each->verdict];
    result.verdict = std::max(result.verdict, each->verdict);
    for (const std::string& finding : each->findings) {
      // The first run says what holds for all, such as another CPU.
      if (each->verdict == Verdict::different ||
          (each->verdict == Verdict::close && counts[Verdict::close] == 1)) {
        result.findings.push_back(fmt::format("{}: {}", name, finding));
      }
    }
  }
  for (const auto& [verdict, count] : counts) {
    result.findings.push_back(fmt::format("{} of {} {} {}", count,
                                          counted(std::ssize(whole.members), "run"),
                                          count == 1 ? "is" : "are", verdict_name(verdict)));
  }
  return result;
}

}  // namespace netkiln
