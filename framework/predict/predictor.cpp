#include "predict/predictor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <netkiln/host.hpp>

#include "archive/layout.hpp"
#include "archive/restore.hpp"
#include "data/alignment.hpp"
#include "data/data_record.hpp"
#include "data/file_dataset.hpp"
#include "data/loading.hpp"
#include "data/sources/dialogue.hpp"
#include "data/sources/row_source.hpp"
#include "data/tokens/subwords.hpp"
#include "support/descriptor.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/messages.hpp"
#include "train/indices.hpp"

namespace netkiln {
namespace {

/// A table is read more than once, which a pipe does not allow.
void save_standard_input(const std::filesystem::path& path) {
  OutputFile file(path, O_CREAT | O_EXCL);
  std::array<char, 1 << 16> bytes{};
  for (ssize_t got = 1; got != 0;) {
    got = read(STDIN_FILENO, bytes.data(), bytes.size());
    if (got < 0 && errno != EINTR) {
      throw InputError(failure_text("read", "standard input"));
    }
    file.write({bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0))});
  }
}

/// Reads a temporary copy, whose folder no message is to show.
void read_standard_input(const Predictor& predictor, InputFile file, bool with_targets,
                         bool in_pieces, const std::function<void(RawRows)>& take) {
  const TemporaryFolder spool;
  file.path = spool.path() / "standard input";
  save_standard_input(file.path);
  const auto drop_folder = [folder = (spool.path() / "").string()](std::string& text) {
    for (auto at = text.find(folder); at != std::string::npos; at = text.find(folder, at)) {
      text.erase(at, folder.size());
    }
  };
  try {
    read_new_rows(predictor, file, with_targets, in_pieces, [&](RawRows rows) {
      drop_folder(rows.source);
      take(std::move(rows));
    });
  } catch (const InputError& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    for (Diagnostic& diagnostic : diagnostics) {
      drop_folder(diagnostic.message);
      drop_folder(diagnostic.hint);
      if (diagnostic.place.source) {
        Source source = *diagnostic.place.source;
        drop_folder(source.name);
        diagnostic.place.source = std::make_shared<const Source>(std::move(source));
      }
    }
    throw InputError(std::move(diagnostics));
  }
}

bool has_channels_first(const Choice<Dataset>& dataset) {
  const Value* option = dataset.value().find("channels_first");
  return option != nullptr && option->kind == Value::Kind::boolean && option->boolean();
}

/// Puts zeros in the place of each input that is not read.
void add_blanks(const Predictor& predictor, RawRows& rows) {
  const std::vector<InputEncoding>& inputs = predictor.network.encoding.inputs;
  for (Index input = 0, at = 0; input < std::ssize(inputs); ++input) {
    for (const auto& encoder : inputs[input].columns) {
      if (!predictor.reads(input) && !predictor.network.encoding.is_derived(input)) {
        Column& blank = *rows.columns.insert(rows.columns.begin() + at, encoder->column());
        blank.cells = Cells::of(std::vector<float>(blank.shape.size()), 0);
      }
      ++at;
    }
  }
}

/// The start of a split of even rows.
class FirstRows : public Split {
 public:
  FirstRows(std::shared_ptr<const Split> whole, Index count)
      : whole_(std::move(whole)), count_(count) {}

  Index rows() const override { return count_; }
  void gather_input(Index input, std::span<const Index> chosen, Tensor values) const override {
    whole_->gather_input(input, chosen, values);
  }
  void gather_target(Index head, std::span<const Index> chosen, Tensor values) const override {
    whole_->gather_target(head, chosen, values);
  }

 private:
  std::shared_ptr<const Split> whole_;
  Index count_;
};

/// If the run has read this very file, under any name: the schemas that it had.
Entries<std::string> schemas_of_file(const Predictor& predictor, const std::string& path) {
  Entries<std::string> found;
  if (std::error_code absent;
      !predictor.schemas.empty() && std::filesystem::is_regular_file(path, absent)) {
    const std::string hash = sha256_of_path(path);
    for (const auto& [recorded, schema] : predictor.schemas) {
      if (recorded == hash) {
        found.emplace_back(path, schema);
      }
    }
  }
  return found;
}

}  // namespace

Predictor Predictor::of(const Run& run, const Experiment& experiment, bool is_measured) {
  Predictor predictor{
      is_measured ? run_network(run, experiment) : run_final_network(run, experiment),
      experiment.dataset};
  if (run.info().files.contains(run_file::schema)) {
    predictor.schemas =
        DataRecord::from_json(read_file(run.verified(run_file::schema)), "", run.path()).schemas;
  }
  return predictor;
}

bool Predictor::reads(Index input) const {
  // The model writes its answer itself.
  if (is_dialogue(network.encoding)) {
    return input == 0;
  }
  if (network.encoding.is_derived(input)) {
    return false;
  }
  return needed.empty() || needed[input] || !network.encoding.inputs[input].is_array();
}

Encoding Predictor::read_encoding() const {
  Encoding read = network.encoding;
  for (Index input = std::ssize(read.inputs) - 1; input >= 0; --input) {
    read.inputs.erase(read.inputs.begin() + input,
                      read.inputs.begin() + input + (reads(input) ? 0 : 1));
  }
  return read;
}

NewRowEncoder::NewRowEncoder(const Predictor& predictor, bool with_targets)
    : predictor_(predictor), with_targets_(with_targets), read_(predictor.read_encoding()) {
  for (const InputEncoding& input : read_.inputs) {
    for (const auto& encoder : input.columns) {
      encoders_.push_back(encoder.get());
    }
  }
  surprises_.resize(encoders_.size());
}

NewSplit NewRowEncoder::encode(const RawRows& given, bool drops_unlabelled) {
  const Encoding& encoding = predictor_.network.encoding;
  const Encoder& first = *encoding.inputs[0].columns[0];
  const RawRows rows =
      first.tokens() != nullptr && has_subwords(*first.tokens())
          ? spread_over_subwords(given, *first.tokens(), first.shape()[0], warnings_)
          : given;
  const RawRows aligned = align_inputs(rows, read_, has_channels_first(predictor_.dataset));
  const RowSource& source = source_of(encoding);
  RowSet set{aligned};
  if (source.prepares_columns()) {
    set.raw = prepare_inputs(aligned, read_);
    review(set.raw, set.raw.count, true);
  }
  const auto values = [](const Column& column) { return column.cells.data; };
  const bool shares_cells = std::ranges::equal(set.raw.columns, rows.columns, {}, values, values);
  add_blanks(predictor_, set.raw);
  const std::shared_ptr<const Split> split = source.new_split(
      set, encoding, {with_targets_, drops_unlabelled, has_channels_first(predictor_.dataset)},
      warnings_);
  if (!source.rows_stand_alone()) {
    return {split, std::move(set.raw), 0};
  }
  dropped_ += set.raw.count - split->rows();
  require_indices(predictor_.network, *split, rows.source, rows_);
  rows_ += set.raw.count;
  return {split, aligned, rows_ - set.raw.count, shares_cells};
}

std::shared_ptr<const Split> NewRowEncoder::encode_again(const RawRows& rows,
                                                         const std::shared_ptr<const Split>& whole,
                                                         Index count) {
  review(rows, count, false);
  std::shared_ptr<const Split> split =
      count == rows.count ? whole : std::make_shared<const FirstRows>(whole, count);
  require_indices(predictor_.network, *split, rows.source, rows_);
  rows_ += count;
  return split;
}

void NewRowEncoder::review(const RawRows& prepared, Index count, bool with_texts) {
  try {
    for (std::size_t i = 0; i < encoders_.size(); ++i) {
      if (const Column& column = prepared.columns[i];
          with_texts || column.kind != Column::Kind::text) {
        encoders_[i]->review(column, count, rows_, surprises_[i]);
      }
    }
  } catch (const InputError& error) {
    throw file_error(prepared.source, 0, error.diagnostics()[0].message,
                     error.diagnostics()[0].hint);
  }
}

void NewRowEncoder::start_over() {
  for (Surprises& found : surprises_) {
    if (found.count > 0) {
      found = {};
    }
  }
  warnings_.clear();
  rows_ = 0;
  dropped_ = 0;
}

std::vector<std::string> NewRowEncoder::warnings() const {
  constexpr std::size_t most_shown = 20;
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < encoders_.size(); ++i) {
    if (surprises_[i].count > 0) {
      lines.push_back(encoders_[i]->explain(surprises_[i]));
    }
  }
  if (const Index more = std::ssize(lines) - Index{most_shown}; more > 1) {
    lines.resize(most_shown);
    lines.push_back(counted(more, "more column") + " have such values");
  }
  lines.insert(lines.end(), warnings_.begin(), warnings_.end());
  if (dropped_ > 0) {
    lines.push_back("left out " + counted(dropped_, "row") + " with no target");
  }
  return lines;
}

void read_new_rows(const Predictor& predictor, const InputFile& file, bool with_targets,
                   bool in_pieces, const std::function<void(RawRows)>& take) {
  if (file.path == "-") {
    read_standard_input(predictor, file, with_targets, in_pieces, take);
    return;
  }
  const Encoding encoding = predictor.read_encoding();
  const RowSource& source = source_of(predictor.network.encoding);
  NewRows wanted = source.wanted(encoding, with_targets);
  wanted.with_targets = with_targets && wanted.like.find(Column::Role::target) != nullptr;
  wanted.take = in_pieces ? take : nullptr;
  // No file's start tells a text, a series or plain sentences from a table.
  const bool is_own_type = !source.rows_stand_alone() || answers_each_token(predictor.network);
  FileDataset dataset(file.path, *predictor.network.registry, predictor.dataset,
                      is_own_type ? predictor.dataset.type() : "");
  wanted.given = dataset.apply(file.settings);
  for (const std::string& option : wanted.given) {
    if (option == "context" || option == "tokens") {
      throw InputError("dataset." + option + " belongs to the trained model",
                       "to change it, set it in the experiment and train again");
    }
  }
  const Entries<std::string> schemas = schemas_of_file(predictor, file.path);
  if (!schemas.empty() && dataset.has("skip_rows") &&
      dataset.options.find("skip_rows") == nullptr) {
    if (const Value* lines = predictor.dataset.value().find("skip_rows")) {
      dataset.options.set("skip_rows", *lines);
    }
  }
  if (!file.targets.empty()) {
    if (dataset.options.items[1].key != "inputs") {
      throw InputError("--targets goes with an NPY or IDX file",
                       "other files hold their own targets");
    }
    dataset.options.set("targets", Value::of_text(file.targets));
  }
  RawData data = open_dataset(dataset.checked(), {.targets = target_kinds(encoding.targets),
                                                  .new_rows = &wanted,
                                                  .needs_targets = wanted.with_targets,
                                                  .schemas = schemas});
  std::ranges::for_each(data.notes, note);
  if (data.train.count > 0) {
    take(std::move(data.train));
  }
}

}  // namespace netkiln
