#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>

#include <memory>
#include <stdexcept>

#include "interface.hpp"

namespace {

void require(const sentencepiece::util::Status& status) {
  if (!status.ok()) {
    throw std::runtime_error(status.ToString());
  }
}

class Lines : public sentencepiece::SentenceIterator {
 public:
  explicit Lines(const std::vector<std::string>& lines) : lines_(lines) {}

  bool done() const override { return next_ == lines_.size(); }
  void Next() override { ++next_; }
  const std::string& value() const override { return lines_[next_]; }
  sentencepiece::util::Status status() const override { return {}; }

 private:
  const std::vector<std::string>& lines_;
  std::size_t next_ = 0;
};

std::string train(netkiln::SentencePieceModule::Options options,
                  const std::vector<std::string>& lines) {
  Lines source(lines);
  std::string model;
  // It must not log: bound as it is, it may see a std::cerr that the program has never set up.
  options["minloglevel"] = "3";
  require(sentencepiece::SentencePieceTrainer::Train(options, &source, &model));
  return model;
}

netkiln::PieceModel load(const std::string& bytes) {
  const auto processor = std::make_shared<sentencepiece::SentencePieceProcessor>();
  require(processor->LoadFromSerializedProto(bytes));
  netkiln::PieceModel model{{}, [processor](std::string_view text) {
                              std::vector<int> tokens;
                              require(processor->Encode({text.data(), text.size()}, &tokens));
                              return tokens;
                            }};
  for (int token = 0; token < processor->GetPieceSize(); ++token) {
    model.labels.push_back(processor->IdToPiece(token));
  }
  return model;
}

}  // namespace

extern "C" const netkiln::SentencePieceModule* netkiln_sentencepiece() {
  static const netkiln::SentencePieceModule module{train, load};
  return &module;
}
