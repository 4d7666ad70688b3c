#include "runner/run_loop.hpp"

#include <ctime>
#include <netkiln/host.hpp>
#include <optional>
#include <string>

#include "archive/checkpoint.hpp"
#include "archive/layout.hpp"
#include "archive/provenance.hpp"
#include "archive/records.hpp"
#include "archive/run_json.hpp"
#include "judge/decision_choice.hpp"
#include "runner/diagnose_run.hpp"
#include "runner/final_metrics.hpp"
#include "runner/refit_model.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/mapped_file.hpp"
#include "support/safetensors_layout.hpp"
#include "train/decision.hpp"
#include "train/layer_log.hpp"

namespace netkiln {
namespace {

constexpr int diverged_status = 3;
constexpr int signal_status_base = 128;
/// How far metrics.jsonl may lag, for those who watch it.
constexpr double flush_seconds = 0.1;
/// Timed checkpoints wait rather than spend more than this share on reading mapped data again.
constexpr double most_checking = 0.05;

/// Good to a few milliseconds, and cheap enough to read after every step.
double coarse_seconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

class RunLoop {
 public:
  RunLoop(HeldRun& run, Setup& setup, Training& training, const RunOptions& options)
      : run_(run),
        info_(run.info),
        setup_(setup),
        training_(training),
        observer_(options.observer != nullptr ? *options.observer : nobody_),
        pause_at_(options.pause_at.value_or(setup.total_steps)),
        earlier_train_seconds_(run.info.train_seconds),
        earlier_total_seconds_(run.info.total_seconds + options.seconds_before),
        checkpoint_step_(run.checkpoint.empty() ? -1 : training.step()) {}

  /// Returns the exit status.
  int run() {
    open_outputs();
    observer_.started(setup_, run_.folder, training_.step());
    int status = 0;
    try {
      status = train();
    } catch (const Divergence& divergence) {
      MappedFile::require_same_bytes();
      info_.status = RunStatus::diverged;
      info_.error = divergence.what();
      status = diverged_status;
      set_earlier_model_aside();
      if (training_.restore_best()) {
        save_model(training_.saved_step());
      }
      diagnose_divergence();
    }
    close_outputs();
    return status;
  }

  void mark_failed(const std::string& cause) {
    info_.status = RunStatus::failed;
    info_.error = without_credentials(cause);
    try {
      write_info();
    } catch (const std::exception&) {
      // The first failure is the one to report. Readers see an unlocked run as interrupted.
      return;
    }
  }

 private:
  void open_outputs() {
    const std::filesystem::path path = run_.folder / run_file::metrics;
    log_.emplace(path, run_.log);
    const auto& choices = setup_.experiment.logging.loggers;
    const auto history = parse_records(choices.empty() ? std::string_view() : run_.log, path);
    LogStart start{run_.folder, {}, history};
    for (const auto& figure : setup_.network.higher_is_better()) {
      start.names.push_back(figure.first);
    }
    start.names.emplace_back("learning_rate");
    if (setup_.experiment.logging.layers) {
      std::ranges::move(layer_figure_names(setup_.network.model), std::back_inserter(start.names));
    }
    for (const Choice<Logger>& choice : choices) {
      loggers_.emplace_back(choice.make())->open(start);
    }
  }

  int train() {
    const Duration every = setup_.experiment.logging.checkpoint_every;
    const bool timed = every.unit == Duration::Unit::seconds;
    const Index interval = std::max<Index>(1, every.steps(setup_.steps_per_epoch));
    double saved_at = coarse_seconds();
    double flushed_at = 0;
    while (!training_.finished() && training_.step() < pause_at_ && caught_interrupt() == 0) {
      log(training_.advance());
      const Index step = training_.step();
      observer_.stepped(step);
      const double now = coarse_seconds();
      if (timed ? now - saved_at >= std::max(every.count, checking_seconds_ / most_checking)
                : step % interval == 0) {
        checkpoint();
        write_info();
        saved_at = coarse_seconds();
      } else if (now - flushed_at >= flush_seconds) {
        MappedFile::require_unchanged();
        log_->flush();
        flushed_at = now;
      }
    }
    training_.stepper().release_values();
    checkpoint();
    if (!training_.finished()) {
      save_model(training_.step());
      info_.status = RunStatus::interrupted;
      return caught_interrupt() == 0 ? 0 : signal_status_base + caught_interrupt();
    }
    log(training_.conclude());
    save_model(training_.saved_step());
    info_.steps = training_.step();
    // A `resume` concludes again from the last checkpoint, and so starts the refit anew.
    if (setup_.experiment.training.refit && !save_refit()) {
      info_.status = RunStatus::interrupted;
      return signal_status_base + caught_interrupt();
    }
    measure_final_metrics(setup_, training_.stepper(), info_, figures_);
    MappedFile::require_same_bytes();
    info_.status = RunStatus::completed;
    return 0;
  }

  void diagnose_divergence() {
    log_->flush();
    info_.steps = training_.step();
    info_.train_seconds = train_seconds();
    training_.stepper().release_values();
    info_.diagnosis = diagnose_diverged_run(setup_, info_, run_.folder);
    if (info_.diagnosis) {
      // It replaces the general advice.
      info_.error.resize(info_.error.find('\n'));
    }
  }

  void log(std::vector<Record>&& records) {
    for (Record& record : records) {
      for (auto& [name, value] : record.values) {
        value = stored_figure(value);
      }
      log_->add(record);
      for (const auto& logger : loggers_) {
        logger->write(record);
      }
      observer_.logged(record);
    }
  }

  void checkpoint() {
    if (training_.step() != checkpoint_step_) {
      const double start = coarse_seconds();
      MappedFile::require_same_bytes();
      checking_seconds_ = coarse_seconds() - start;
      training_.require_finite();
      const CheckpointNotes notes{info_.fingerprint, log_->sync(), train_seconds()};
      run_.checkpoint = save_checkpoint(run_.folder, training_, notes, run_.checkpoint);
      checkpoint_step_ = training_.step();
    }
  }

  /// run.json must never describe another model than the one beside it.
  void forget_model() {
    if (info_.saved_step) {
      info_.saved_step.reset();
      forget_final_metrics(info_);
      info_.files.erase(run_file::model);
      info_.files.erase(run_file::refit);
      write_info();
      std::filesystem::remove(run_.folder / run_file::refit);
    }
  }

  /// A model from before a `resume` is not one that the unbroken run would have, but it may be the
  /// only good one.
  void set_earlier_model_aside() {
    const std::filesystem::path model = run_.folder / run_file::model;
    const std::filesystem::path kept =
        run_.folder / run_file::checkpoints /
        ("earlier-model-" + std::to_string(info_.saved_step.value_or(0)) + ".safetensors");
    forget_model();
    if (std::filesystem::exists(model)) {
      std::filesystem::create_directories(kept.parent_path());
      std::filesystem::rename(model, kept);
      warn("the model from before the resume is no longer this run's, and is kept as '" +
           kept.string() + "'; model.weights starts a new run from it");
    }
  }

  void save_model(Index step) {
    forget_model();
    choose_decisions(setup_);
    const SafetensorsLayout file(setup_.network.model.tensors(), store_decisions(setup_.network));
    file.write(run_.folder / run_file::model);
    info_.files[run_file::model] = file.sha256();
    info_.saved_step = step;
  }

  /// Returns false after an interruption.
  bool save_refit() {
    log_->flush();
    std::optional<Network> network;
    try {
      network = refit_on_all_rows(setup_, training_.saved_step());
    } catch (const Divergence&) {
      warn("the refit on all rows diverged, so the model that was measured also predicts");
      return true;
    }
    if (network) {
      const SafetensorsLayout file(network->model.tensors(), store_decisions(*network));
      file.write(run_.folder / run_file::refit);
      info_.files[run_file::refit] = file.sha256();
    }
    return network.has_value();
  }

  void close_outputs() {
    for (const auto& logger : loggers_) {
      logger->close();
    }
    info_.files[run_file::metrics] = log_->sync().sha256;
    const std::string figures = figures_json(figures_);
    write_file(run_.folder / run_file::figures, figures);
    info_.files[run_file::figures] = sha256(figures);
    // Loggers do not say what they wrote, so with one every other file counts as its output.
    for (const std::filesystem::path& name : visible_files(run_.folder)) {
      const bool ours = !loggers_.empty() || name.parent_path() == run_file::checkpoints;
      if (ours && is_run_output(name) && name != run_file::importance &&
          !info_.files.contains(name)) {
        info_.files[name] = sha256_of_path(run_.folder / name);
      }
    }
    write_info();
  }

  double train_seconds() const { return earlier_train_seconds_ + training_.train_seconds(); }

  void write_info() {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - run_.since;
    info_.steps = training_.step();
    info_.stopped_early = training_.stopped_early();
    info_.train_seconds = train_seconds();
    info_.total_seconds = earlier_total_seconds_ + elapsed.count();
    write_run_info(run_.folder, info_);
  }

  HeldRun& run_;
  RunInfo& info_;
  Setup& setup_;
  Training& training_;
  RunObserver nobody_;
  RunObserver& observer_;
  Index pause_at_;
  double earlier_train_seconds_;
  double earlier_total_seconds_;
  Index checkpoint_step_;
  double checking_seconds_ = 0;
  Figures figures_{summarize_layers(setup_.network)};
  std::optional<MetricsLog> log_;
  std::vector<std::unique_ptr<Logger>> loggers_;
};

}  // namespace

RunResult train_held_run(HeldRun& run, Setup& setup, Training& training,
                         const RunOptions& options) {
  if (options.profile) {
    training.stepper().start_profile();
  }
  RunLoop loop(run, setup, training, options);
  try {
    const int status = loop.run();
    return {run.folder, run.info, status, options.profile ? training.stepper().profile() : ""};
  } catch (const std::exception& error) {
    loop.mark_failed(error.what());
    throw;
  }
}

}  // namespace netkiln
