#include "runner/diagnose_run.hpp"

#include <algorithm>
#include <netkiln/host.hpp>

#include "archive/checkpoint.hpp"
#include "diagnosis/allowance.hpp"
#include "diagnosis/divergence.hpp"
#include "diagnosis/no_learning.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

/// Up to here, every run is trained again from its start, wherever its checkpoints fell.
constexpr double short_run_seconds = 2;

template <class Diagnose>
std::optional<Diagnosis> if_wanted(const Setup& setup, const Diagnose& diagnose) {
  try {
    return setup.experiment.logging.diagnosis == "never" ? std::nullopt : diagnose();
  } catch (const std::exception& error) {
    note(std::string("the run could not be diagnosed: ") + error.what());
    return std::nullopt;
  }
}

std::nullopt_t too_costly() {
  note(
      "a diagnosis would take over a tenth as long as the training; logging.diagnosis=always asks "
      "for one");
  return std::nullopt;
}

/// The latest from well before the divergence, or else the oldest.
std::optional<Checkpoint> checkpoint_to_replay(const RunInfo& info,
                                               const std::filesystem::path& folder) {
  std::optional<Checkpoint> chosen;
  for (const std::filesystem::path& path : list_checkpoints(folder)) {
    chosen = Checkpoint::read(path, info.fingerprint);
    if (chosen->step + steps_before_divergence <= info.steps) {
      break;
    }
  }
  return chosen;
}

}  // namespace

std::optional<Diagnosis> diagnose_diverged_run(const Setup& setup, const RunInfo& info,
                                               const std::filesystem::path& folder) {
  return if_wanted(setup, [&]() -> std::optional<Diagnosis> {
    const std::optional<Checkpoint> checkpoint =
        info.train_seconds > short_run_seconds ? checkpoint_to_replay(info, folder) : std::nullopt;
    const double seconds = info.train_seconds - (checkpoint ? checkpoint->notes.train_seconds : 0);
    if (setup.experiment.logging.diagnosis != "always" &&
        seconds > std::max(short_run_seconds, Allowance::share_of_run * info.train_seconds)) {
      return too_costly();
    }
    if (seconds > short_run_seconds) {
      note("training has diverged; going over the last " + format_seconds(seconds) +
           " again to find where it began");
    }
    return diagnose_divergence(setup, info.steps, [&checkpoint](Training& training) {
      if (checkpoint) {
        checkpoint->restore(training);
      }
    });
  });
}

std::optional<Diagnosis> diagnose_completed_run(const Setup& setup, Index head,
                                                const RunInfo& info) {
  return if_wanted(setup, [&] {
    const std::optional<Diagnosis> found =
        diagnose_no_learning(setup, head, info.steps, info.saved_step.value_or(info.steps));
    return found ? found : too_costly();
  });
}

}  // namespace netkiln
