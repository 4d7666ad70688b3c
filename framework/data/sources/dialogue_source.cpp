#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "data/encoders/kinds.hpp"
#include "data/pretrained_inputs.hpp"
#include "data/sources/dialogue.hpp"
#include "data/sources/row_source.hpp"
#include "data/statistics.hpp"
#include "formats/dictionary.hpp"
#include "formats/step_rows.hpp"
#include "support/messages.hpp"
#include "weights/text_form.hpp"

namespace netkiln {
namespace {

/// Each different prompt is a group, so that no answer to it is both trained on and held out.
RawRows prompts_in_groups(RawRows rows) {
  std::erase_if(rows.columns,
                [](const Column& column) { return column.role == Column::Role::target; });
  if (rows.count == 0 || rows.find(Column::Role::group) != nullptr) {
    return rows;
  }
  const Column& prompts = *rows.find(Column::Role::input);
  Dictionary different;
  LongArray<double> groups(rows.count);
  for (Index row = 0; row < rows.count; ++row) {
    groups[row] = static_cast<double>(different.add(prompts.prose(row)));
  }
  rows.columns.push_back({.name = prompts.name,
                          .kind = Column::Kind::text,
                          .texts = different.texts(),
                          .role = Column::Role::group,
                          .cells = Cells::of(std::move(groups))});
  return rows;
}

LongArray<Index> answered_rows(const RawRows& raw, LongArray<Index> rows) {
  const Column& answers = *raw.find(Column::Role::target);
  std::erase_if(rows, [&answers](Index row) { return answers.length(row) == 0; });
  if (rows.empty()) {
    throw file_error(raw.source, 0, "no row of a split has an answer",
                     "check the column that dataset.target names");
  }
  return rows;
}

class DialoguePreparer {
 public:
  DialoguePreparer(const Experiment& experiment, const DataOptions& options, LoadedData loaded)
      : experiment_(experiment), options_(options), data_(loaded.data) {
    divide(std::move(loaded));
  }

  PreparedData prepare() && {
    const LongArray<Index> trained = rows_of(prepared_.train(), data_.train);
    const Vocabulary vocabulary = choose_vocabulary(trained);
    std::array<std::array<Column, 2>, 2> tokens;
    for (std::size_t i = 0; const RawRows* rows : {&data_.train, &data_.test}) {
      if (rows->count > 0) {
        tokens[i++] = {vocabulary.encode(*rows->find(Column::Role::input), rows->count),
                       vocabulary.encode(*rows->find(Column::Role::target), rows->count)};
      }
    }
    prepared_.encoding = options_.encoding != nullptr
                             ? *options_.encoding
                             : fit(vocabulary, choose_form(vocabulary, tokens[0], trained));
    const DialogueForm form = DialogueForm::of(prepared_.encoding);
    std::vector<std::string>& lines = prepared_.summary;
    // In place of the prompts' own line.
    lines[1] =
        fmt::format("the model reads {} and writes {}: {}", in_quotes(prompts().name),
                    in_quotes(answers().name), prepared_.encoding.inputs[0].columns[0]->describe());
    for (auto& [name, split] : prepared_.splits) {
      const bool is_own_file = name.starts_with("test") && data_.test.count > 0;
      const auto& [prompt_tokens, answer_tokens] = tokens[is_own_file ? 1 : 0];
      LongArray<Index> rows = rows_of(*split, is_own_file ? data_.test : data_.train);
      std::vector<std::string> notes;
      if (const Index lacking = split->rows() - std::ssize(rows); lacking > 0) {
        notes.push_back("left out " + counted(lacking, "row") + " with no answer");
      }
      split = dialogue_rows(form, prompt_tokens, answer_tokens, std::move(rows), notes);
      for (const std::string& note : notes) {
        lines.push_back(fmt::format("in the {} split, {}", name, note));
      }
    }
    return std::move(prepared_);
  }

 private:
  const Column& prompts() const { return *data_.train.find(Column::Role::input); }
  const Column& answers() const { return *data_.train.find(Column::Role::target); }

  std::string option(const char* name) const {
    const Value* value = experiment_.dataset.value().find(name);
    return value != nullptr ? value->text : "";
  }

  /// The prompts are divided as any rows are, which leaves their numbers in the splits.
  void divide(LoadedData loaded) {
    loaded.data.train = prompts_in_groups(data_.train);
    loaded.data.test = prompts_in_groups(data_.test);
    Experiment headless = experiment_;
    headless.heads.clear();
    Column unread = prompts();
    unread.tokens = {AnyChoice("characters")};
    unread.shape = {std::numeric_limits<int>::max()};
    Encoding stand_in;
    stand_in.add(token_encoder(unread, Vocabulary(unread, {})));
    DataOptions options = options_;
    options.encoding = &stand_in;
    prepared_ = plain_rows_source().prepare(headless, options, std::move(loaded));
  }

  static LongArray<Index> rows_of(const Split& split, const RawRows& raw) {
    LongArray<Index> rows(split.rows());
    for (Index row = 0; row < split.rows(); ++row) {
      rows[row] = split.file_row(row);
    }
    return answered_rows(raw, std::move(rows));
  }

  Vocabulary choose_vocabulary(const LongArray<Index>& trained) const {
    const Encoding* earlier =
        options_.ancestry.empty() ? nullptr : &options_.ancestry.back().encoding;
    if (prompts().tokens.type() == "pretrained") {
      return {prompts(), {}};
    }
    for (const Encoding* known : {options_.encoding, options_.tokenizers, earlier}) {
      if (known != nullptr && is_dialogue(*known) &&
          known->inputs[0].columns[0]->tokens()->is_open()) {
        return *known->inputs[0].columns[0]->tokens();
      }
    }
    StepRows<std::uint8_t> texts;
    for (const Index row : trained) {
      texts.add_row(prompts().prose(row));
      texts.add_row(answers().prose(row));
    }
    Column both = prompts();
    std::move(texts).move_into(both);
    return {both, all_rows(2 * std::ssize(trained))};
  }

  PromptTemplate choose_template(const ModelFiles& files) const {
    const std::string kind = option("template");
    const std::string system = option("system");
    const std::optional<PromptTemplate> own = kind == "auto" ? chat_template(files) : std::nullopt;
    if (kind == "chatml" || own) {
      return own && system.empty() ? *own : PromptTemplate::chatml(system);
    }
    return {system.empty() ? "" : system + '\n', "\n"};
  }

  void frame_prompts(const Vocabulary& vocabulary, DialogueForm& form) const {
    const TokenizerTraits& traits = vocabulary.traits();
    const std::optional<ModelFiles> files = tokenizer_files(prompts().tokens);
    if (traits.ends.empty()) {
      throw InputError(
          "the pretrained model has no token that ends a text, so it cannot end an answer",
          "choose a language model, such as HuggingFaceTB/SmolLM2-135M-Instruct",
          experiment_.place("model"));
    }
    form.end = static_cast<float>(traits.ends[0]);
    if (!files && (option("template") == "chatml" || !option("system").empty())) {
      throw InputError("only a pretrained model's prompts have a template or a system message",
                       "leave those options out", experiment_.place("dataset"));
    }
    if (!files || form.has_two_inputs) {
      form.after = {form.end};
      return;
    }
    const PromptTemplate frame = choose_template(*files);
    form.before.assign(traits.before.begin(), traits.before.end());
    std::ranges::copy(vocabulary.encode(frame.before), std::back_inserter(form.before));
    std::ranges::copy(vocabulary.encode(frame.after), std::back_inserter(form.after));
    if (const int end = vocabulary.tokenizer().table.find("<|im_end|>");
        end >= 0 && frame.after.starts_with("<|im_end|>")) {
      form.end = static_cast<float>(end);
    }
    // A tokenizer that drops a line end needs something else to part the two.
    if (form.after.empty()) {
      form.after = {form.end};
    }
  }

  DialogueForm choose_form(const Vocabulary& vocabulary, const std::array<Column, 2>& tokens,
                           const LongArray<Index>& trained) const {
    DialogueForm form;
    form.has_two_inputs =
        std::ranges::any_of(experiment_.model.layers, [](const Choice<Layer>& layer) {
          return std::ranges::count(LayerPlacement::of(layer).inputs, "answer") > 0;
        });
    frame_prompts(vocabulary, form);
    Index longest_prompt = 0;
    for (const Index row : trained) {
      longest_prompt = std::max(longest_prompt, tokens[0].length(row));
      form.longest_answer = std::max(form.longest_answer, tokens[1].length(row) + 1);
    }
    form.context = prompts().shape[0];
    if (option("context").empty()) {
      // Every step of the context costs a score for each token, so it has only a margin to spare.
      const Index needed = form.has_two_inputs ? std::max(longest_prompt, form.longest_answer)
                                               : longest_prompt + form.longest_answer;
      const Index around = std::ssize(form.before) + std::ssize(form.after);
      const Index most = vocabulary.traits().is_pretrained ? form.context : 1024;
      // A pretrained model can answer longer prompts than it is tuned on.
      const Index least = vocabulary.traits().is_pretrained ? 128 : 0;
      form.context = std::min(most, std::max(least, (around + needed * 5 / 4 + 15) / 16 * 16));
    }
    if (form.room() < 2) {
      throw InputError(fmt::format("a context of {} has no room for a prompt and its answer",
                                   counted(form.context, "token")),
                       "raise it, or shorten the system message",
                       experiment_.place("dataset.context"));
    }
    return form;
  }

  Encoding fit(const Vocabulary& vocabulary, const DialogueForm& form) const {
    Encoding encoding{.file_columns = data_.train.file_columns};
    for (Column column :
         form.has_two_inputs ? std::vector{prompts(), answers()} : std::vector{prompts()}) {
      column.shape = {form.context};
      form.add_to(column.reading);
      encoding.add(token_encoder(column, vocabulary));
    }
    for (const auto& [name, head] : experiment_.heads) {
      TargetEncoding& target = encoding.targets.emplace_back(TargetEncoding{name});
      const std::unique_ptr<Loss> loss = head.loss.make();
      if (!loss->needs_target()) {
        target.targets.width = 0;
        continue;
      }
      if (loss->reads(1) != TargetKind::classes) {
        throw InputError("the target of a prompt is its answer's next token, which is a class",
                         "use the loss softmax_cross_entropy", head.loss.place());
      }
      target.columns = {answers().name};
      target.targets = {TargetKind::classes, 1, vocabulary.labels()};
      target.shape = {form.context};
      target.shifts = encoding.inputs.back().name;
    }
    return encoding;
  }

  const Experiment& experiment_;
  const DataOptions& options_;
  RawData data_;
  PreparedData prepared_;
};

class DialogueSource : public RowSource {
 public:
  PreparedData prepare(const Experiment& experiment, const DataOptions& options,
                       LoadedData loaded) const override {
    return DialoguePreparer(experiment, options, std::move(loaded)).prepare();
  }

  NewRows wanted(const Encoding& encoding, bool with_targets) const override {
    NewRows wanted = encoding.new_rows(with_targets);
    for (Column& column : wanted.like.columns) {
      if (column.role == Column::Role::target) {
        column = {.name = column.name,
                  .kind = Column::Kind::prose,
                  .role = Column::Role::target,
                  .reading = wanted.like.columns[0].reading};
      }
    }
    return wanted;
  }

  bool prepares_columns() const override { return false; }

  std::shared_ptr<const Split> new_split(RowSet& set, const Encoding& encoding,
                                         const NewRowUse& use,
                                         std::vector<std::string>& warnings) const override {
    const RawRows& raw = set.raw;
    const Vocabulary& vocabulary = *encoding.inputs[0].columns[0]->tokens();
    const Column* answers = use.with_targets ? raw.find(Column::Role::target) : nullptr;
    if (use.with_targets && (answers == nullptr || answers->kind != Column::Kind::prose)) {
      throw file_error(raw.source, 0, "there are no answers to measure against",
                       "give a table with the training file's two columns");
    }
    return dialogue_rows(DialogueForm::of(encoding), vocabulary.encode(raw.columns[0], raw.count),
                         answers != nullptr ? vocabulary.encode(*answers, raw.count) : Column(),
                         use.drops_unlabelled && answers != nullptr
                             ? answered_rows(raw, all_rows(raw.count))
                             : all_rows(raw.count),
                         warnings);
  }

  Lines lines() const override { return Lines::rows; }

  Index most_measured_rows(const Encoding& encoding) const override {
    return encoding.inputs[0].columns[0]->tokens()->traits().is_pretrained ? 128 : 4096;
  }
};

}  // namespace

const RowSource& dialogue_source() {
  static const DialogueSource source;
  return source;
}

}  // namespace netkiln
