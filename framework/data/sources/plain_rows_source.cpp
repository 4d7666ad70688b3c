#include <fmt/format.h>

#include <algorithm>

#include "data/alignment.hpp"
#include "data/inherited_encoding.hpp"
#include "data/inherited_scale.hpp"
#include "data/input_fit.hpp"
#include "data/labels.hpp"
#include "data/overlap.hpp"
#include "data/row_weights.hpp"
#include "data/sources/row_source.hpp"
#include "data/statistics.hpp"
#include "data/target_fit.hpp"
#include "formats/arrays.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

class Preparer {
 public:
  Preparer(const Experiment& experiment, const DataOptions& options, LoadedData loaded)
      : experiment_(experiment),
        options_(options),
        prepared_{.files = std::move(loaded.files), .ancestry = options.ancestry},
        data_(std::move(loaded.data)) {}

  PreparedData prepare() && {
    load();
    const Copies copies = copies_by_rule(sets_, experiment_.split.copies);
    const SeenRows seen =
        experiment_.split.seen_rows != "anywhere"
            ? seen_rows(prepared_.ancestry, experiment_, data_, prepared_.files, prepared_.warnings)
            : SeenRows();
    warn_of_unknown_overlap(seen);
    const Dividing dividing{
        experiment_.split,
        [this](const std::string& key) { return experiment_.place("split." + key); },
        sets_,
        targets_,
        copies,
        seen};
    division_ =
        options_.record.sets.empty() ? divide_rows(dividing) : options_.record.division_of(data_);
    prepared_.record = DataRecord(data_, prepared_.files);
    prepared_.record.store(division_);
    for (std::size_t part = 0; part < division_.size(); ++part) {
      require_weights(set_of(part).raw, division_[part], fmt::format("{} rows", split_words[part]));
    }
    const std::array overlaps{Overlap(), find_overlap(dividing, division_, 1),
                              find_overlap(dividing, division_, 2)};
    const std::vector<std::string> how = describe_division(dividing, division_);
    for (std::size_t part = 0; part < division_.size() && options_.keeps_last_rows; ++part) {
      prepared_.last_rows = division_[part].empty() ? prepared_.last_rows : set_of(part).raw;
    }
    fit();
    summarize(how);
    for (std::size_t part = 0; part < division_.size(); ++part) {
      if (part == 1 && experiment_.split.train_on_validation == true) {
        train_on_validation_set();
        continue;
      }
      warn_of_absent_classes(part);
      add_split(split_names[part], part, division_[part]);
      add_split(std::string(split_names[part]) + "_unseen", part,
                overlaps[part].unseen.value_or(LongArray<Index>()));
      std::ranges::copy(overlaps[part].warnings, std::back_inserter(prepared_.warnings));
    }
    return std::move(prepared_);
  }

 private:
  const RowSet& set_of(std::size_t part) const {
    return sets_[sets_[part].raw.count > 0 ? part : 0];
  }

  void add_warning(std::string message, std::string hint, Place place = {}) {
    prepared_.warnings.push_back(
        {std::move(message), std::move(hint), std::move(place), {}, "warning"});
  }

  void warn_of_unknown_overlap(const SeenRows& seen) {
    if (prepared_.ancestry.empty() || !seen[0].empty() ||
        experiment_.split.seen_rows == "anywhere") {
      return;
    }
    const std::vector<std::string>& columns = prepared_.ancestry.back().encoding.file_columns;
    if (!columns.empty() && columns == data_.train.file_columns) {
      prepared_.warnings.push_back(
          {"the starting weights come from another file with these columns, whose rows could not "
           "be matched; any row that both files have makes the held-out figures too good",
           "put that file back where it was, or hold out only new rows, with split.by or a test "
           "file",
           experiment_.place("model.weights"), "train", "warning"});
    }
  }

  void load() {
    if (data_.channels_first && experiment_.preprocess.picture_targets == "like_inputs") {
      for (RawRows* rows : {&data_.train, &data_.validation, &data_.test}) {
        move_targets_channels_last(*rows);
      }
    }
    targets_ = choose_targets(experiment_, data_.train);
    for (TargetEncoding& target : targets_) {
      if (!target.spelling.separator.empty()) {
        list_labels(data_, target);
      }
    }
    sets_ = with_targets(data_, targets_);
    for (std::size_t head = 0; head < targets_.size(); ++head) {
      settle_target(head, sets_, targets_[head]);
      warn_of_odd_target(head);
    }
  }

  void warn_of_odd_target(std::size_t head) {
    const TargetEncoding& target = targets_[head];
    if (const auto alike = target.labels.empty()
                               ? describe_alike_labels(target.targets.classes, "classes")
                               : describe_alike_labels(target.labels, "labels")) {
      add_warning(*alike,
                  "if they mean the same, correct them, or map one to the other in a table's "
                  "dataset.labels");
    }
    for (const Column& column : data_.train.columns) {
      if (column.name.empty() || std::ranges::count(target.columns, column.name) == 0 ||
          column.role != Column::Role::input) {
        continue;
      }
      const std::string key =
          column.kind == Column::Kind::array ? "dataset.inputs" : "dataset.features";
      add_warning(
          fmt::format("the target {} is also a feature, so a head that sees it will score too well",
                      in_quotes(column.name)),
          "take it out of " + key + ", unless only other heads read it", experiment_.place(key));
    }
    const Column* labels = data_.train.find(Column::Role::target);
    if (target.columns.size() == 1 && target.columns[0].empty() &&
        labels->kind == Column::Kind::text && target.targets.kind == TargetKind::numbers) {
      const Choice<Loss>& loss = experiment_.heads[head].second.loss;
      add_warning(
          fmt::format(
              "the targets are classes, and the loss '{}' takes their labels for quantities",
              loss.type()),
          "use softmax_cross_entropy; to learn the images themselves, write 'heads: {copy: "
          "{target: input, loss: mse}}'",
          loss.place());
    }
  }

  void fit() {
    Encoding& encoding = prepared_.encoding;
    if (options_.encoding != nullptr) {
      encoding = *options_.encoding;
    } else {
      encoding = fit_inputs(data_, division_[0], experiment_.preprocess.far_values == "contain",
                            prepared_.warnings, options_.tokenizers);
      encoding.targets = targets_;
      for (std::size_t head = 0; head < targets_.size(); ++head) {
        fit_target(experiment_, head, sets_, division_[0], encoding);
      }
      if (!prepared_.ancestry.empty()) {
        const Encoding& earlier = prepared_.ancestry.back().encoding;
        std::ranges::move(inherit_encoding(experiment_, earlier, encoding, prepared_.warnings),
                          std::back_inserter(data_.notes));
        if (const auto warning = compare_scales(earlier, encoding, experiment_)) {
          prepared_.warnings.push_back(*warning);
        }
      }
    }
    for (RowSet& set : sets_) {
      set.raw =
          set.raw.count > 0 ? prepare_inputs(align_inputs(set.raw, encoding), encoding) : RawRows();
    }
  }

  void summarize(const std::vector<std::string>& division_lines) {
    std::string counts;
    for (std::size_t part = 0; part < division_.size(); ++part) {
      if (!division_[part].empty()) {
        counts += fmt::format("{}{} {}", counts.empty() ? "" : ", ",
                              with_commas(std::ssize(division_[part])), split_words[part]);
      }
    }
    const Encoding& encoding = prepared_.encoding;
    const Index columns = std::ssize(data_.train.with(Column::Role::input));
    std::vector<std::string>& lines = prepared_.summary;
    lines.push_back(fmt::format("data: {} rows of {} from {}", counts,
                                columns == 1 && encoding.inputs[0].is_array()
                                    ? encoding.inputs[0].shape().text()
                                    : counted(columns, "column"),
                                std::filesystem::path(data_.train.source).filename().string()));
    std::ranges::copy(describe_inputs(encoding, sets_[0].raw), std::back_inserter(lines));
    std::ranges::transform(encoding.targets, std::back_inserter(lines), describe_target);
    std::ranges::copy(data_.notes, std::back_inserter(lines));
    for (const RowSet& set : sets_) {
      if (set.raw.count > 0 && !encoding.weight_name.empty()) {
        lines.push_back(fmt::format(
            "the rows of {} {} {}", std::filesystem::path(set.raw.source).filename().string(),
            set.raw.find(Column::Role::weight) != nullptr ? "count by" : "count the same, lacking",
            in_quotes(encoding.weight_name)));
      }
      if (const Index lacking = set.raw.count - std::ssize(usable_rows(set, targets_));
          lacking > 0) {
        lines.push_back(fmt::format("left out {} with no target in {}", counted(lacking, "row"),
                                    set.raw.source));
      }
      std::ranges::copy(describe_cuts(encoding, set.raw), std::back_inserter(lines));
    }
    std::ranges::copy(division_lines, std::back_inserter(lines));
  }

  void warn_of_absent_classes(std::size_t part) {
    const RowSet& set = set_of(part);
    for (std::size_t head = 0; head < targets_.size() && !division_[part].empty(); ++head) {
      const LongArray<Index> classes =
          class_of_each_row(set.targets[head], targets_[head], set.raw.count);
      if (classes.empty()) {
        continue;
      }
      std::vector<std::string> absent = targets_[head].targets.classes;
      for (const Index row : division_[part]) {
        if (classes[row] >= 0) {
          absent[classes[row]].clear();
        }
      }
      std::erase(absent, "");
      if (!absent.empty()) {
        add_warning(fmt::format("no {} row has the class {}", split_words[part], some_of(absent)),
                    part == 0 ? "the model cannot learn it" : "it is not measured there");
      }
    }
  }

  /// Validation rows out of the training set are among the training rows already.
  void train_on_validation_set() {
    if (!division_[1].empty()) {
      auto& train = prepared_.splits.front().second;
      train = join_splits(train, encode_rows(sets_[1], division_[1], prepared_.encoding));
    }
    prepared_.summary.emplace_back("the validation rows are trained on too");
  }

  void add_split(const std::string& name, std::size_t part, LongArray<Index> rows) {
    if (!rows.empty()) {
      prepared_.splits.emplace_back(name,
                                    encode_rows(set_of(part), std::move(rows), prepared_.encoding));
    }
  }

  const Experiment& experiment_;
  const DataOptions& options_;
  PreparedData prepared_;
  RawData data_;
  std::vector<TargetEncoding> targets_;
  RowSets sets_;
  Division division_;
};

class PlainRowsSource : public RowSource {
 public:
  PreparedData prepare(const Experiment& experiment, const DataOptions& options,
                       LoadedData loaded) const override {
    return Preparer(experiment, options, std::move(loaded)).prepare();
  }

  std::shared_ptr<const Split> new_split(RowSet& set, const Encoding& encoding,
                                         const NewRowUse& use,
                                         std::vector<std::string>& /*warnings*/) const override {
    for (std::size_t head = 0; use.with_targets && head < encoding.targets.size(); ++head) {
      Column& column = set.targets.emplace_back(target_column(encoding.targets[head], set.raw));
      const Shape& shape = encoding.targets[head].shape;
      if (use.channels_first && shape.rank() == 3 &&
          column.shape == Shape{shape[2], shape[0], shape[1]}) {
        move_channels_last(column, set.raw.count);
      }
    }
    LongArray<Index> chosen =
        use.drops_unlabelled ? usable_rows(set, encoding.targets) : all_rows(set.raw.count);
    if (use.drops_unlabelled) {
      require_weights(set.raw, chosen, "rows");
    }
    return encode_rows(set, std::move(chosen), encoding);
  }

  Lines lines() const override { return Lines::rows; }
};

}  // namespace

const RowSource& plain_rows_source() {
  static const PlainRowsSource source;
  return source;
}

}  // namespace netkiln
