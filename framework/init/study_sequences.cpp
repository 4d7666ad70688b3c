#include <fmt/format.h>

#include <algorithm>
#include <netkiln/entity_tags.hpp>
#include <netkiln/host.hpp>

#include "init/draft.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

Index option_number(const Draft& draft, const std::string& option) {
  const Choice<Dataset> dataset = draft.dataset.checked();
  return OptionTraits<Index>::read(*dataset.value().find(option), dataset.registry());
}

}  // namespace

void study_text(const RawData& data, Draft& draft) {
  // Past this size, a few minutes see little of the text unless a token is more than a character.
  constexpr Index most_characters = 4'000'000;
  draft.form = Draft::Form::language;
  draft.rows = data.train.columns[0].length(0);
  if (!draft.pretrained) {
    draft.infer("tokens", draft.rows > most_characters
                              ? Value::map().set("bpe", Value::of_integer(2000))
                              : Value::of_text("characters"));
  }
  const bool reads_far = draft.pretrained && draft.rows >= 50'000;
  draft.infer("context", Value::of_integer(reads_far ? 128 : (draft.rows < 5000 ? 16 : 64)));
  draft.shape = {option_number(draft, "context")};
  draft.targets = {{.reason = "the target is each next token"}};
}

void study_answers(Draft& draft) {
  draft.form = Draft::Form::answers;
  draft.targets = {{.reason = "the target is each token of the answer, and its end"}};
}

void study_sentences(const RawData& data, Draft& draft) {
  draft.form = Draft::Form::tagging;
  const std::vector<std::string>& tags = data.train.find(Column::Role::target)->texts;
  draft.targets = {{.reason = "each token has one of the tags " + some_of(tags, 3),
                    .has_entities = has_entity_tags(tags)}};
}

void study_sequences(const RawData& data, Draft& draft) {
  const Column& cases = data.train.columns[0];
  draft.form = Draft::Form::sequences;
  draft.shape = {cases.start(data.train.count) / data.train.count, cases.shape.last()};
}

}  // namespace netkiln
