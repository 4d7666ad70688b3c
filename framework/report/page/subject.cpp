#include "report/page/subject.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/host.hpp>
#include <set>

#include "archive/restore.hpp"
#include "report/table.hpp"
#include "sweep/ranking.hpp"

namespace netkiln {
namespace {

/// run.json has the first head's matrix.
void take_confusions(const RunInfo& info, Figures& figures) {
  const SplitMetrics& measured = info.metrics.back();
  ConfusionCounts counts;
  for (Index truth = 0; truth < std::ssize(measured.confusion); ++truth) {
    for (Index predicted = 0; predicted < std::ssize(measured.confusion); ++predicted) {
      counts[{truth, predicted}] = measured.confusion[truth][predicted];
    }
  }
  figures.split = measured.split;
  figures.rows = measured.rows;
  describe_confusions(info.classes, counts,
                      figures.heads.emplace_back(HeadFigures{info.classes_head, "classes"}));
}

}  // namespace

std::optional<double> result_of(const Member& member, const std::string& metric) {
  const auto [split, name] = split_metric(metric);
  return member.completed() ? member.run->info().metric(split, name) : std::nullopt;
}

std::string headline_split(const std::vector<std::string>& splits) {
  for (const char* split : {"test_unseen", "test", "validation_unseen", "validation"}) {
    if (std::ranges::count(splits, split) > 0) {
      return split;
    }
  }
  return "train";
}

PageSubject::PageSubject(const Study& shown) : study(shown) {
  choose_run();
  find_repeated_loss();
  try {
    if (member != nullptr) {
      read_run(*member->run);
      find_importance();
    }
  } catch (const InputError& error) {
    faults.push_back(fmt::format("the model of the run {} is not shown in full: {}",
                                 member->path.filename().string(),
                                 error.diagnostics().front().message));
    warn(faults.back());
  }
}

void PageSubject::choose_run() {
  group = &study.groups.front();
  member = study.best_member();
  // A refit that has no held-out rows would show only what it has learned by heart.
  if (study.refit && study.refit->completed() && study.refit->run->info().metrics.size() > 1) {
    member = &*study.refit;
  }
  if (member != nullptr) {
    return;
  }
  for (const Group& own : study.groups) {
    for (const Member& run : own.members) {
      if (run.run && (member == nullptr || (run.completed() && !member->completed()))) {
        group = &own;
        member = &run;
      }
    }
  }
}

void PageSubject::find_repeated_loss() {
  std::set<std::string> names;
  bool repeats = true;
  const auto look_at = [&](const Entries<double>& values) {
    for (const auto& [name, value] : values) {
      if (name.ends_with(".loss") && values.front().first == "loss") {
        names.insert(name);
        repeats = repeats && (value == values.front().second || !std::isfinite(value));
      }
    }
  };
  for (std::size_t position = 0; position < study.groups.size(); ++position) {
    for (const std::vector<Record>& records : history.records[position]) {
      for (const Record& record : records) {
        look_at(record.values);
      }
    }
    for (const Member& each : study.groups[position].members) {
      for (std::size_t i = 0; each.completed() && i < each.run->info().metrics.size(); ++i) {
        look_at(each.run->info().metrics[i].values);
      }
    }
  }
  repeated_loss = repeats && names.size() == 1 ? *names.begin() : "";
}

void PageSubject::read_run(const Run& run) {
  if (member->completed() && !run.info().classes.empty() && !run.info().metrics.empty()) {
    take_confusions(run.info(), figures);
  }
  const Value config = run.config();
  const Value* dataset = config.find("dataset");
  const Value* type = dataset != nullptr ? dataset->find("type") : nullptr;
  dataset_type_ = type != nullptr ? type->text : "";
  const Encoding encoding = run_encoding(run);
  for (const TargetEncoding& target : encoding.targets) {
    if (!target.scale.empty() && target.targets.kind == TargetKind::numbers) {
      const bool is_centred =
          std::ranges::any_of(target.offset, [](double offset) { return offset != 0; });
      scaled_heads.emplace_back(target.head + ".loss" == repeated_loss ? "" : target.head,
                                is_centred ? "standardized" : "scaled");
    }
  }
  if (std::optional<Figures> saved = read_figures(run)) {
    figures = std::move(*saved);
    has_saved_figures = true;
  } else if (const Value* plugins = config.find("plugins");
             plugins == nullptr || (plugins->items.empty() && !plugins->is_scalar())) {
    figures.layers = summarize_layers(assemble_network(run_experiment(run), encoding));
  }
}

void PageSubject::find_importance() {
  const Member* best = study.best_member();
  if (study.refit && member == &*study.refit && best != nullptr) {
    importance = read_importance(*best->run);
    explained_run = best_run_name() + " before its refit";
  }
  if (!importance) {
    importance = read_importance(*member->run);
    explained_run = shown_run();
  }
}

std::vector<std::pair<std::string, const Member*>> PageSubject::titled_runs() const {
  std::vector<std::pair<std::string, const Member*>> runs;
  for (const Group& own : study.groups) {
    for (const Member& run : own.members) {
      runs.emplace_back(title_of(own, run), &run);
    }
  }
  if (study.refit) {
    runs.emplace_back("the refit", &*study.refit);
  }
  return runs;
}

std::string PageSubject::title_of(const Group& own, const Member& run) const {
  if (study.groups.size() == 1) {
    return run.label();
  }
  return group_label(study, own) + (own.members.size() > 1 ? ", " + run.label() : "");
}

std::string PageSubject::best_run_name() const {
  const bool has_repeats =
      std::ranges::any_of(study.groups, [](const Group& own) { return own.members.size() > 1; });
  return study.groups.size() > 1 && has_repeats ? "the best run of the best setting"
                                                : "the best run";
}

std::string PageSubject::shown_run() const {
  if (study.refit && member == &*study.refit) {
    return fmt::format("the refit of {} ({})", best_run_name(), title_of(*group, *member));
  }
  const bool is_best = study.ranked() && member == study.best_member();
  return is_one_run() ? "the run"
                      : fmt::format("{} ({})", is_best ? best_run_name() : "one run",
                                    title_of(*group, *member));
}

std::string PageSubject::class_name(const std::string& label) const {
  constexpr std::array clothes{"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat",
                               "Sandal",      "Shirt",   "Sneaker",  "Bag",   "Ankle boot"};
  const bool is_digit = label.size() == 1 && label[0] >= '0' && label[0] <= '9';
  return dataset_type_ == "fashion_mnist" && is_digit ? clothes.at(label[0] - '0') : label;
}

}  // namespace netkiln
