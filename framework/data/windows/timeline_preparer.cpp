#include "data/windows/timeline_preparer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {

TimelinePreparer::TimelinePreparer(const Experiment& experiment, const DataOptions& options,
                                   LoadedData loaded, const char* unit)
    : experiment_(experiment),
      options_(options),
      loaded_(std::move(loaded)),
      prepared_{.files = loaded_.files, .ancestry = options.ancestry},
      unit_(unit) {}

TimeDivision TimelinePreparer::divide(const RawRows& rows, const std::vector<bool>& seen) const {
  return divide_in_time(
      experiment_.split,
      [this](const std::string& key) { return experiment_.place("split." + key); }, rows, seen);
}

void TimelinePreparer::divide_data() {
  std::vector<bool> seen;
  if (experiment_.split.seen_rows != "anywhere") {
    seen =
        seen_rows(prepared_.ancestry, experiment_, data_, prepared_.files, prepared_.warnings)[0];
  }
  division_ = options_.record.sets.empty() ? divide(data_.train, seen)
                                           : options_.record.time_division_of(data_);
  prepared_.record = DataRecord(data_, prepared_.files);
  prepared_.record.store(division_);
}

std::vector<TargetEncoding> TimelinePreparer::targets_of_kind(TargetKind kind,
                                                              const Diagnostic& refusal) const {
  std::vector<TargetEncoding> targets = choose_targets(experiment_, data_.train);
  for (std::size_t head = 0; head < targets.size(); ++head) {
    if (!targets[head].is_penalty() &&
        (!targets[head].input.empty() || targets[head].targets.kind != kind)) {
      throw InputError(refusal.message, refusal.hint, experiment_.heads[head].second.loss.place());
    }
  }
  return targets;
}

bool TimelinePreparer::has_targets(const Split& split) const {
  return std::ranges::all_of(encoding_.targets, [&](const TargetEncoding& target) {
    std::vector<float> values(target.shape.size());
    for (Index row = 0; row < split.rows() && !target.is_penalty(); ++row) {
      split.gather_target(&target - encoding_.targets.data(), {&row, 1},
                          {values.data(), 1, target.shape.size()});
      for (Index first = 0; first < std::ssize(values); first += target.targets.width) {
        if (!std::isnan(values[first])) {
          return true;
        }
      }
    }
    return target.is_penalty() && split.rows() > 0;
  });
}

std::string TimelinePreparer::size_of_split(std::size_t part) const {
  return fmt::format("the {} split has {}", split_words[part],
                     counted(count_rows(division_[part]), unit_));
}

Place TimelinePreparer::place_of_split(std::size_t part) const {
  return experiment_.place(part == 0 ? "dataset" : std::string("split.") + split_names[part]);
}

PreparedData TimelinePreparer::finish(
    const std::function<std::shared_ptr<const Split>(std::size_t part)>& make) {
  std::string counts;
  std::string windows;
  for (std::size_t part = 0; part < division_.size(); ++part) {
    if (const Index count = count_rows(division_[part]); count > 0) {
      prepared_.splits.emplace_back(split_names[part], make(part));
      counts += fmt::format("{}{} {}", part > 0 ? ", " : "", with_commas(count), split_words[part]);
      windows += (part > 0 ? ", " : "") + with_commas(prepared_.splits.back().second->rows());
    }
  }
  std::vector<std::string>& lines = prepared_.summary;
  lines.insert(
      lines.begin(),
      fmt::format("data: {} {}s from {}, in {} {} of {}", counts, unit_,
                  std::filesystem::path(data_.train.source).filename().string(), windows,
                  windows == "1" ? "window" : "windows", encoding_.inputs[0].shape().text()));
  std::ranges::copy(data_.notes, std::back_inserter(lines));
  if (experiment_.split.train_on_validation == true) {
    lines.emplace_back("the validation rows are trained on too");
  }
  return std::move(prepared_);
}

}  // namespace netkiln
