#include "data/windows/prepared_windows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "config/yaml.hpp"
#include "data/alignment.hpp"
#include "data/encoders/kinds.hpp"
#include "data/inherited_encoding.hpp"
#include "data/input_fit.hpp"
#include "data/labels.hpp"
#include "data/target_fit.hpp"
#include "data/windows/series_windows.hpp"
#include "data/windows/text_windows.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

LongArray<Index> rows_in(const std::vector<Stretch>& stretches) {
  LongArray<Index> rows;
  for (const Stretch& stretch : stretches) {
    rows.resize(rows.size() + stretch.end - stretch.begin);
    std::iota(rows.end() - (stretch.end - stretch.begin), rows.end(), stretch.begin);
  }
  return rows;
}

std::string describe_unknown(Index unknown, Index tokens, const std::string& where) {
  return fmt::format("{} of the {} {} not in the vocabulary, and no such token counts as predicted",
                     with_commas(unknown), counted(tokens, where + "token"),
                     unknown == 1 ? "is" : "are");
}

class WindowPreparer {
 public:
  WindowPreparer(const Experiment& experiment, const DataOptions& options, LoadedData loaded)
      : experiment_(experiment),
        options_(options),
        loaded_(std::move(loaded)),
        prepared_{.files = loaded_.files, .ancestry = options.ancestry} {}

  PreparedData prepare() && {
    is_text_ ? prepare_text() : prepare_series();
    std::string counts;
    std::string windows;
    for (std::size_t part = 0; part < division_.size(); ++part) {
      if (const Index count = count_rows(division_[part]); count > 0) {
        add_split(part);
        counts +=
            fmt::format("{}{} {}", part > 0 ? ", " : "", with_commas(count), split_words[part]);
        windows += (part > 0 ? ", " : "") + with_commas(prepared_.splits.back().second->rows());
      }
    }
    std::vector<std::string>& lines = prepared_.summary;
    lines.insert(
        lines.begin(),
        fmt::format("data: {} {} from {}, in {} {} of {}", counts, is_text_ ? "tokens" : "rows",
                    std::filesystem::path(data_.train.source).filename().string(), windows,
                    windows == "1" ? "window" : "windows", encoding_.inputs[0].shape().text()));
    std::ranges::copy(data_.notes, std::back_inserter(lines));
    if (experiment_.split.train_on_validation == true) {
      lines.emplace_back("the validation rows are trained on too");
    }
    return std::move(prepared_);
  }

 private:
  TimeDivision divide(const RawRows& rows, const std::vector<bool>& seen) const {
    return divide_in_time(
        experiment_.split,
        [this](const std::string& key) { return experiment_.place("split." + key); }, rows, seen);
  }

  /// Divides the rows, and says what each head learns of one step.
  std::vector<TargetEncoding> divide_and_choose() {
    std::vector<bool> seen;
    if (experiment_.split.seen_rows != "anywhere") {
      seen =
          seen_rows(prepared_.ancestry, experiment_, data_, prepared_.files, prepared_.warnings)[0];
    }
    division_ = options_.record.sets.empty() ? divide(data_.train, seen)
                                             : options_.record.time_division_of(data_);
    prepared_.record = DataRecord(data_, prepared_.files);
    prepared_.record.store(division_);
    std::vector<TargetEncoding> targets = choose_targets(experiment_, data_.train);
    for (std::size_t head = 0; head < targets.size(); ++head) {
      const TargetKind needed = is_text_ ? TargetKind::classes : TargetKind::numbers;
      if (!targets[head].is_penalty() &&
          (!targets[head].input.empty() || targets[head].targets.kind != needed)) {
        throw InputError(is_text_ ? "the target of a text is its next token, which is a class"
                                  : "the target of a series is the numbers that follow a window",
                         is_text_ ? "use the loss softmax_cross_entropy" : "use a loss such as mse",
                         experiment_.heads[head].second.loss.place());
      }
    }
    return targets;
  }

  std::shared_ptr<const Encoder> fitted_text_encoder() {
    const auto fit = [this] {
      auto [encoder, tokens] =
          fit_text(data_.train, [this](const RawRows& rows) { return divide(rows, {}); });
      tokens_of_fitting_ = std::move(tokens);
      return Conversion{{}, {save_encoder(*encoder).dump()}};
    };
    const Value* split = experiment_.tree.find("split");
    const Conversion fitted =
        derive_once(loaded_, split != nullptr ? to_flow_yaml(*split) : "", fit);
    return load_encoder(nlohmann::json::parse(fitted.remarks[0]));
  }

  /// Puts the text's tokens in its place.
  void cut_into_tokens(const Encoder& encoder) {
    const auto cut = [&] {
      Conversion tokens;
      tokens.data.train = tokens_of_fitting_.count > 0 ? std::exchange(tokens_of_fitting_, {})
                                                       : token_rows(data_.train, encoder);
      return tokens;
    };
    const std::string source = data_.train.source;
    data_.train = derive_once(loaded_, save_encoder(encoder).dump(), cut).data.train;
    data_.train.source = source;
  }

  /// The earlier vocabulary, and after it this text's new tokens, which are cut as the old were.
  std::shared_ptr<const Encoder> inherited_text_encoder(const Vocabulary& known) const {
    auto encoder = token_encoder(data_.train.columns[0], known);
    if (options_.encoding != nullptr || experiment_.preprocess.new_values != "learned" ||
        known.has_model()) {
      return encoder;
    }
    RawRows text = data_.train;
    if (Tokens& tokens = text.columns[0].tokens; tokens.type() != known.tokens().type()) {
      tokens = known.tokens();
    }
    return extend_encoder(
        encoder, *fit_text(text, [this](const RawRows& rows) { return divide(rows, {}); }).encoder);
  }

  void prepare_text() {
    const Encoding* earlier = options_.encoding != nullptr || prepared_.ancestry.empty()
                                  ? options_.encoding
                                  : &prepared_.ancestry.back().encoding;
    const Vocabulary* known = earlier != nullptr && earlier->is_language()
                                  ? earlier->inputs[0].columns[0]->tokens()
                                  : stored_byte_pairs(options_.tokenizers, data_.train.columns[0]);
    const std::shared_ptr<const Encoder> encoder =
        known != nullptr ? inherited_text_encoder(*known) : fitted_text_encoder();
    cut_into_tokens(*encoder);
    if (encoder->vocabulary() < 3) {
      throw file_error(data_.train.source, 0, "the training part has too few different tokens",
                       "give a longer text, or use 'tokens: characters'");
    }
    encoding_.add(encoder);
    encoding_.targets = divide_and_choose();
    for (TargetEncoding& target : encoding_.targets) {
      if (!target.is_penalty()) {
        target.targets.classes = encoder->tokens()->labels();
        target.shape = encoder->shape();
        target.shifts = encoding_.inputs[0].name;
      }
    }
    prepared_.summary.push_back("vocabulary: " + encoder->describe());
    if (known != nullptr && earlier != options_.encoding && earlier->is_language()) {
      const Index added = encoder->vocabulary() - known->size();
      prepared_.summary.back() += ", from the starting weights" +
                                  (added > 0 ? " but for " + counted(added, "new one") : "");
    }
    for (std::size_t part = 0; part < division_.size(); ++part) {
      if (const Index unknown = count_unknown(data_.train, division_[part][0]); unknown > 0) {
        prepared_.summary.push_back(describe_unknown(unknown, count_rows(division_[part]),
                                                     std::string(split_words[part]) + ' '));
      }
    }
  }

  void fit_series(const RowSets& sets, std::vector<TargetEncoding> targets) {
    const RawRows& rows = data_.train;
    const Timeline& timeline = rows.timeline;
    const LongArray<Index> trained = rows_in(division_[0]);
    encoding_ = fit_inputs(data_, trained, false, prepared_.warnings);
    encoding_.targets = std::move(targets);
    for (std::size_t head = 0; head < encoding_.targets.size(); ++head) {
      settle_target(head, sets, encoding_.targets[head]);
      fit_target(experiment_, head, sets, trained, encoding_);
    }
    if (!prepared_.ancestry.empty()) {
      std::ranges::move(inherit_encoding(experiment_, prepared_.ancestry.back().encoding, encoding_,
                                         prepared_.warnings),
                        std::back_inserter(data_.notes));
    }
    encoding_.inputs[0].steps = timeline.window;
    for (TargetEncoding& target : encoding_.targets) {
      if (!target.is_penalty() && timeline.horizon > 1) {
        target.shape = {timeline.horizon, target.targets.width};
      }
    }
    const Column* time = rows.find(Column::Role::order);
    const TimeStep step = time != nullptr ? TimeStep::of(*time, rows) : TimeStep();
    encoding_.forecast = {timeline.window, timeline.horizon,
                          timeline.season > 0 ? timeline.season : step.season(), step,
                          timeline.time_names};
  }

  void prepare_series() {
    std::vector<TargetEncoding> targets = divide_and_choose();
    if (options_.encoding != nullptr) {
      encoding_ = *options_.encoding;
    }
    const RowSets sets = with_targets(data_, targets);
    if (options_.encoding == nullptr) {
      fit_series(sets, std::move(targets));
    }
    if (options_.keeps_last_rows) {
      prepared_.last_rows = data_.train;
    }
    set_ = {align_inputs(data_.train, encoding_), sets[0].targets};
    const ForecastEncoding& forecast = encoding_.forecast.value();
    std::vector<std::string>& lines = prepared_.summary;
    lines = describe_inputs(encoding_, set_.raw);
    for (const TargetEncoding& target : encoding_.targets) {
      lines.push_back(
          describe_target(target) +
          (target.is_penalty() ? "" : ", for the next " + counted(forecast.horizon, "step")));
    }
    if (const Column* id = data_.train.find(Column::Role::id)) {
      lines.push_back(counted(std::ssize(data_.train.timeline.starts), "series", "series") +
                      ", one for each " + in_quotes(id->name));
      if (const auto alike = describe_alike_labels(id->texts, "series")) {
        prepared_.warnings.push_back({.message = *alike,
                                      .hint = "if they mean the same, spell them alike in the file",
                                      .severity = "warning"});
      }
    }
    std::ranges::copy(
        describe_series(data_.train, forecast.step, forecast.window + forecast.horizon),
        std::back_inserter(lines));
  }

  bool has_targets(const Split& split) const {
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

  void add_split(std::size_t part) {
    const std::shared_ptr<const Split> split =
        is_text_ ? text_windows(data_.train, division_[part][0],
                                experiment_.preprocess.unknown_tokens == "skipped")
                 : series_windows(set_, division_[part], encoding_);
    const Timeline& timeline = data_.train.timeline;
    const std::string size =
        fmt::format("the {} split has {}", split_words[part],
                    counted(count_rows(division_[part]), is_text_ ? "token" : "row"));
    const Place place =
        experiment_.place(part == 0 ? "dataset" : std::string("split.") + split_names[part]);
    if (split->rows() == 0) {
      throw InputError(
          is_text_ ? size
                   : fmt::format("{}, in which no series has a horizon of {} after a window of {}",
                                 size, timeline.horizon, timeline.window),
          part > 0 ? "make it larger, or the horizon or the window shorter"
                   : "hold out less, make the horizon or the window shorter, or give more data",
          place);
    }
    if (!has_targets(*split)) {
      throw InputError(
          size + ", and no window of them has its target",
          is_text_ ? "none of its tokens is in the vocabulary: use 'tokens: {bpe: 4000}', or mix "
                     "the text's parts"
                   : "remove the empty rows at the end, or leave them out with dataset.rows",
          place);
    }
    prepared_.splits.emplace_back(split_names[part], split);
  }

  const Experiment& experiment_;
  const DataOptions& options_;
  LoadedData loaded_;
  RawData& data_ = loaded_.data;
  const bool is_text_ = data_.train.timeline.horizon == 0;
  PreparedData prepared_;
  Encoding& encoding_ = prepared_.encoding;
  TimeDivision division_;
  RawRows tokens_of_fitting_;
  RowSet set_;
};

void require_same_step(const RawRows& rows, const TimeStep& trained) {
  const Column* time = rows.find(Column::Role::order);
  if (time == nullptr || rows.count <= std::ssize(rows.timeline.starts)) {
    return;
  }
  const TimeStep step = TimeStep::of(*time, rows);
  const double first = time->cells.at(0);
  const double ratio = (step.after(first, 12) - first) / (trained.after(first, 12) - first);
  const bool is_other_kind =
      (step.unit == TimeStep::Unit::numbers) != (trained.unit == TimeStep::Unit::numbers);
  // A few rows with a gap show no step.
  if (is_other_kind || ratio < 0.6 || (ratio > 1.7 && rows.count > 4)) {
    throw file_error(rows.source, 0,
                     fmt::format("its rows are {} apart, but the model's steps are {} apart",
                                 step.text(), trained.text()),
                     "give rows with times like those of the training file");
  }
}

}  // namespace

PreparedData prepare_windows(const Experiment& experiment, const DataOptions& options,
                             LoadedData loaded) {
  return WindowPreparer(experiment, options, std::move(loaded)).prepare();
}

std::shared_ptr<const Split> new_windows(RowSet& set, const Encoding& encoding, bool with_targets,
                                         std::vector<std::string>& warnings) {
  RawRows& rows = set.raw;
  if (!encoding.forecast) {
    rows = token_rows(rows, *encoding.inputs[0].columns[0]);
    if (with_targets && rows.count < 2) {
      throw file_error(rows.source, 0, "a text of one token has no target", "give a longer one");
    }
    if (with_targets && count_unknown(rows, {0, 1, rows.count}) == rows.count - 1) {
      throw file_error(rows.source, 0, "none of its tokens is in the model's vocabulary",
                       "give a text like the one that it was trained on");
    }
    if (const Index unknown = count_unknown(rows, {0, 0, rows.count}); unknown > 0) {
      warnings.push_back(describe_unknown(unknown, rows.count, ""));
    }
    return text_windows(rows, {0, 0, rows.count + (with_targets ? 0 : 1)}, true);
  }
  const ForecastEncoding& forecast = *encoding.forecast;
  require_same_step(rows, forecast.step);
  for (std::size_t head = 0; with_targets && head < encoding.targets.size(); ++head) {
    set.targets.push_back(target_column(encoding.targets[head], rows));
  }
  const Index least = forecast.window + (with_targets ? forecast.horizon : 0);
  std::shared_ptr<const Split> split = series_windows(
      set, with_targets ? whole_series(rows) : series_futures(rows, forecast.horizon), encoding);
  if (split->rows() == 0) {
    throw file_error(rows.source, 0,
                     fmt::format("the model needs {} of a series, and there are only {}{}",
                                 counted(least, "row"), with_commas(rows.count),
                                 rows.timeline.starts.size() > 1 ? " of all together" : ""),
                     "give more of the history");
  }
  std::ranges::copy_if(describe_series(rows, forecast.step, least), std::back_inserter(warnings),
                       [](const std::string& line) { return !line.ends_with(" apart"); });
  return split;
}

}  // namespace netkiln
