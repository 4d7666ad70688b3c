#include "data/sources/dialogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/messages.hpp"

namespace netkiln {
namespace {

class DialogueRows : public Split {
 public:
  DialogueRows(DialogueForm form, Column prompts, Column answers, LongArray<Index> rows)
      : form_(std::move(form)),
        prompts_(std::move(prompts)),
        answers_(std::move(answers)),
        rows_(std::move(rows)) {}

  Index rows() const override { return std::ssize(rows_); }
  Index file_row(Index row) const override { return rows_[row]; }
  bool has_gaps(Index /*head*/) const override { return true; }

  void gather_input(Index input, std::span<const Index> chosen, Tensor values) const override {
    for (Index i = 0; i < std::ssize(chosen); ++i) {
      std::ranges::fill(values.row(i), 0.0F);
      std::ranges::copy(input_of(input, chosen[i]), &values(i, 0));
    }
  }

  void gather_lengths(Index input, std::span<const Index> chosen,
                      std::span<Index> lengths) const override {
    std::ranges::transform(chosen, lengths.begin(),
                           [&](Index row) { return std::ssize(input_of(input, row)); });
  }

  /// A step's target is the next token, if that belongs to the answer.
  void gather_target(Index /*head*/, std::span<const Index> chosen, Tensor values) const override {
    for (Index i = 0; i < std::ssize(chosen) && values.width > 0; ++i) {
      const DialogueRow row = row_of(chosen[i]);
      std::ranges::fill(values.row(i), NAN);
      std::ranges::copy(row.answer,
                        &values(i, form_.has_two_inputs ? 0 : std::ssize(row.prompt) - 1));
    }
  }

  void tell_of_cuts(std::vector<std::string>& notes) const {
    Index prompts = 0;
    Index answers = 0;
    for (const Index row : rows_) {
      prompts += kept_of_prompt(row) < prompts_.length(row) ? 1 : 0;
      answers += kept_of_answer(row) < answer_length(row) ? 1 : 0;
    }
    for (const auto& [count, part] : {std::pair{prompts, "prompt"}, {answers, "answer"}}) {
      if (count > 0) {
        notes.push_back(fmt::format("the end of {} is cut off to fit the context of {}",
                                    counted(count, part), counted(form_.context, "token")));
      }
    }
  }

 private:
  /// With its end token, which is all that an empty text has already.
  Index answer_length(Index row) const {
    if (!answers_.has_steps()) {
      return 0;
    }
    const Index length = answers_.length(row);
    return length == 1 && answers_.at(row, 0) == form_.end ? 1 : length + 1;
  }

  Index kept_of_prompt(Index row) const {
    return answers_.has_steps() ? form_.kept_of_prompt(prompts_.length(row), answer_length(row))
                                : form_.kept_of_new_prompt(prompts_.length(row));
  }

  Index kept_of_answer(Index row) const {
    return std::min(answer_length(row),
                    form_.has_two_inputs ? form_.context : form_.room() - kept_of_prompt(row));
  }

  DialogueRow row_of(Index number) const {
    const Index row = rows_[number];
    const auto first_tokens = [this, row](const Column& column, Index count) {
      std::vector<float> tokens(count);
      for (Index i = 0; i < count; ++i) {
        tokens[i] = i < column.length(row) ? static_cast<float>(column.at(row, i)) : form_.end;
      }
      return tokens;
    };
    return {form_.framed(first_tokens(prompts_, kept_of_prompt(row))),
            first_tokens(answers_, kept_of_answer(row))};
  }

  std::vector<float> input_of(Index input, Index number) const {
    const DialogueRow row = row_of(number);
    std::vector<float> tokens = input == 0 ? row.prompt : std::vector{form_.end};
    if (!row.answer.empty() && (input > 0 || !form_.has_two_inputs)) {
      tokens.insert(tokens.end(), row.answer.begin(), row.answer.end() - 1);
    }
    return tokens;
  }

  DialogueForm form_;
  Column prompts_;
  Column answers_;
  LongArray<Index> rows_;
};

}  // namespace

void DialogueForm::add_to(Reading& reading) const {
  reading["before_prompt"] = before;
  reading["after_prompt"] = after;
  reading["end_token"] = {end};
  reading["longest_answer"] = {static_cast<float>(longest_answer)};
}

DialogueForm DialogueForm::of(const Encoding& encoding) {
  const InputEncoding& input = encoding.inputs[0];
  Reading reading = input.columns[0]->column().reading;
  const auto are_below = [&reading](const char* key, Index count) {
    return std::ranges::all_of(reading[key], [count](float value) {
      return value >= 0 && value < static_cast<float>(count);
    });
  };
  if (reading["end_token"].size() == 1 && reading["longest_answer"].size() == 1 &&
      are_below("end_token", input.vocabulary()) &&
      are_below("before_prompt", input.vocabulary()) &&
      are_below("after_prompt", input.vocabulary()) &&
      are_below("longest_answer", Index{1} << 40U)) {
    DialogueForm form{reading["before_prompt"], reading["after_prompt"],
                      reading["end_token"][0],  static_cast<Index>(reading["longest_answer"][0]),
                      input.shape()[0],         encoding.inputs.size() > 1};
    if (form.room() >= 2 && form.longest_answer > 0) {
      return form;
    }
  }
  throw InputError("the stored form of the prompts is damaged", "copy the run again");
}

Index DialogueForm::kept_of_prompt(Index prompt, Index answer) const {
  if (has_two_inputs) {
    return std::min(prompt, room() - 1);
  }
  return std::min(prompt, answer < room() ? room() - answer : room() / 2);
}

Index DialogueForm::kept_of_new_prompt(Index prompt) const {
  return kept_of_prompt(prompt, std::min(longest_answer, room() / 2));
}

std::vector<float> DialogueForm::framed(std::span<const float> prompt) const {
  std::vector<float> tokens = before;
  tokens.insert(tokens.end(), prompt.begin(), prompt.end());
  tokens.insert(tokens.end(), after.begin(), after.end());
  return tokens;
}

DialogueRow DialogueRow::of(const Encoding& encoding, Index head, const Split& split, Index row) {
  const Index context = encoding.inputs[0].shape()[0];
  DialogueRow found{std::vector<float>(context), std::vector<float>(context)};
  split.gather_input(0, {&row, 1}, {found.prompt.data(), 1, context});
  split.gather_target(head, {&row, 1}, {found.answer.data(), 1, context});
  Index length = 0;
  split.gather_lengths(0, {&row, 1}, {&length, 1});
  std::erase_if(found.answer, [](float token) { return std::isnan(token); });
  found.prompt.resize(encoding.inputs.size() > 1 ? length : length + 1 - std::ssize(found.answer));
  return found;
}

std::shared_ptr<const Split> dialogue_rows(const DialogueForm& form, const Column& prompts,
                                           const Column& answers, LongArray<Index> rows,
                                           std::vector<std::string>& notes) {
  auto split = std::make_shared<const DialogueRows>(form, prompts, answers, std::move(rows));
  split->tell_of_cuts(notes);
  return split;
}

}  // namespace netkiln
