#include "cli/run_display.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <iostream>

#include "archive/run.hpp"
#include "report/terminal_chart.hpp"
#include "support/console.hpp"
#include "support/shell_word.hpp"
#include "support/text.hpp"
#include "train/layer_log.hpp"

namespace netkiln {
namespace {

std::string displayed_figure(double value) {
  return std::isnan(value) ? "-" : fmt::format("{:#.4g}", value);
}

std::string progress_line(const Record& record) {
  std::string line =
      fmt::format("epoch {}  step {}  {:10}", record.epoch, record.step, record.split);
  for (const auto& [name, value] : record.values) {
    line += fmt::format("  {} {}", name, displayed_figure(value));
  }
  return line;
}

std::string final_metrics_table(const RunInfo& info) {
  std::vector<std::vector<std::string>> rows;
  std::vector<SplitMetrics> lines = info.metrics;
  if (info.baseline) {
    lines.push_back({"baseline", info.baseline->rows, info.baseline->values});
  }
  lines.insert(lines.end(), info.guesses.begin(), info.guesses.end());
  for (const SplitMetrics& measured : lines) {
    std::vector<std::string> heading{"split", "rows"};
    std::vector<std::string> row{measured.split, with_commas(measured.rows)};
    for (const auto& [name, value] : measured.values) {
      heading.push_back(name);
      row.push_back(displayed_figure(value));
    }
    if (rows.empty()) {
      rows.push_back(heading);
    }
    row.resize(rows.front().size());
    rows.push_back(row);
  }
  return rows.empty() ? "" : format_table(rows, 'l' + std::string(rows.front().size() - 1, 'r'));
}

std::string remarks_text(const RunInfo& info) {
  std::string text = info.baseline ? fmt::format("the baseline always answers {}, on the {} rows\n",
                                                 info.baseline_answer, info.baseline->split)
                                   : "";
  for (const auto* lines : {&info.remarks, &info.decisions}) {
    for (const std::string& line : *lines) {
      text += line + '\n';
    }
  }
  return text;
}

void print_diagnosis(const RunInfo& info) {
  if (info.diagnosis) {
    print_above_bar(
        printable("diagnosis: " + info.diagnosis->cause + "\n  " + info.diagnosis->remedy));
  }
}

std::string completion_line(const RunInfo& info) {
  std::string line =
      fmt::format("{} after {} step{} in {} ({} of training)",
                  info.stopped_early ? "stopped early" : "completed", with_commas(info.steps),
                  info.steps == 1 ? "" : "s", format_seconds(info.total_seconds),
                  format_seconds(info.train_seconds));
  if (info.saved_step && info.saved_step != info.steps) {
    line += "; the best weights, from step " + with_commas(*info.saved_step) + ", are saved";
  }
  return line;
}

}  // namespace

void RunDisplay::declare(Arguments& arguments) {
  arguments.threads();
  arguments.flag("--quiet", quiet_, "Show only warnings and the result.");
}

void RunDisplay::begin() {
  set_quiet(quiet_);
  begun_ = std::chrono::steady_clock::now();
}

RunOptions RunDisplay::options(Team* team) {
  RunOptions options = options_for(command_line(), team);
  options.interruptible = true;
  return options;
}

void RunDisplay::started(const Setup& setup, const std::filesystem::path& folder, Index step) {
  RunAnnouncer::started(setup, folder, step);
  if (terminal_columns(STDERR_FILENO) > 0) {
    bar_.emplace("training", setup.total_steps, "steps");
    bar_->set(step);
  }
}

void RunDisplay::stepped(Index step) {
  if (bar_) {
    bar_->set(step);
  }
}

void RunDisplay::logged(const Record& record) {
  // Past its first lines a split is shown once a second, however often it is logged.
  constexpr Index unthrottled_lines = 100;
  if (quiet_ || record.values.empty() || record.split == layers_split) {
    return;
  }
  auto& [when, count] = shown_[record.split];
  if (count >= unthrottled_lines && seconds() - when < 1) {
    return;
  }
  when = seconds();
  ++count;
  if (!bar_) {
    note(progress_line(record));
  } else if (record.split == "train") {
    bar_->set_status(fmt::format("epoch {}  loss {}", record.epoch,
                                 displayed_figure(record.values.front().second)));
  }
}

int RunDisplay::conclude(const RunResult& result) {
  end();
  const RunInfo& info = result.info;
  if (info.status == RunStatus::diverged) {
    print_above_bar("error: " + info.error);
    print_diagnosis(info);
    if (info.saved_step) {
      print_above_bar("the best weights, from step " + with_commas(*info.saved_step) +
                      ", are saved");
    }
  } else if (info.status == RunStatus::interrupted) {
    print_above_bar(
        fmt::format("interrupted and saved after step {}; go on with: netkiln resume {}",
                    with_commas(info.steps), shell_word(result.folder.string())));
  } else {
    // mpirun poses as a terminal, also when it writes to a file.
    if (!quiet_ && isatty(STDOUT_FILENO) != 0 && info.provenance.sessions.back().processes == 1) {
      std::cout << '\n'
                << terminal_chart(
                       chart_of_records(Run(result.folder).records(), info.steps_per_epoch))
                << '\n';
    }
    std::cout << printable(final_metrics_table(info) + remarks_text(info)) << completion_line(info)
              << std::endl;
    // Without --quiet, what was said before training has scrolled away.
    tell_final_warnings(info, !quiet_);
    print_diagnosis(info);
  }
  std::cout << result.profile << "run: " << printable(result.folder.string()) << '\n';
  return result.exit_status;
}

}  // namespace netkiln
