#include <fmt/format.h>

#include <map>
#include <netkiln/host.hpp>

#include "predict/answer_writer.hpp"
#include "support/interrupts.hpp"
#include "support/messages.hpp"
#include "train/generation.hpp"

namespace netkiln {
namespace {

class DialogueWriter : public TableWriter {
 public:
  explicit DialogueWriter(const Network& network)
      : context_(network.encoding.inputs[0].shape()[0]), generator_(network, "") {
    headings_.push_back({"prediction", Column::Kind::prose});
  }

  bool wrote(std::string_view start) const override { return start.starts_with("prediction\n"); }
  bool runs_model() const override { return true; }

  void add_cells(const NewSplit& rows, Index first, Index count, CellSink& cells) const override {
    std::map<std::vector<float>, TextGenerator::Answer> known;
    Index unended = 0;
    for (Index row = first; row < first + count; ++row) {
      stop_if_caller_asks();
      std::vector<float> prompt(context_);
      Index length = 0;
      rows.split->gather_input(0, {&row, 1}, {prompt.data(), 1, context_});
      rows.split->gather_lengths(0, {&row, 1}, {&length, 1});
      prompt.resize(length);
      const auto [entry, is_new] = known.try_emplace(prompt);
      if (is_new) {
        entry->second = generator_.answer(prompt);
      }
      unended += entry->second.has_ended ? 0 : 1;
      cells.add_text(entry->second.text);
      cells.end_row();
    }
    if (unended > 0) {
      warn(
          fmt::format("the context of {} was full before the end of {}; to give them "
                      "room, train with a larger dataset.context",
                      counted(context_, "token"), counted(unended, "answer")));
    }
  }

 private:
  Index context_;
  /// It only keeps its working memory between calls.
  mutable TextGenerator generator_;
};

}  // namespace

std::unique_ptr<TableWriter> dialogue_writer(const Network& network) {
  return std::make_unique<DialogueWriter>(network);
}

}  // namespace netkiln
