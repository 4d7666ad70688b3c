#include <map>
#include <set>

#include "cases.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

/// Components that no case can compare with PyTorch, and why.
const std::map<std::string, std::vector<std::string>> parity_exemptions{
    {"its random numbers differ from PyTorch's; tests/components checks their distribution",
     {"initializer fan_in_uniform", "initializer normal", "initializer truncated_normal",
      "initializer uniform", "initializer xavier_uniform", "initializer xavier_normal",
      "initializer kaiming_uniform", "initializer kaiming_normal", "transform random_flip",
      "transform random_crop", "transform random_erase", "transform gaussian_noise"}},
    {"tests/research compares it with torchvision on the same draws",
     {"transform color_jitter", "transform rand_augment", "transform random_resized_crop",
      "transform random_rotation"}},
    {"every case loads its first weights; tests/components checks the value",
     {"initializer constant", "initializer dirac"}},
    {"PyTorch has no counterpart; tests/data checks what it reads",
     {"dataset csv", "dataset fashion_mnist", "dataset idx", "dataset image_folder",
      "dataset inline", "dataset mnist", "dataset npy", "dataset pairs", "dataset polynomial",
      "dataset text", "dataset conll", "dataset series", "dataset ts", "dataset text_folder",
      "dataset fasttext"}},
    {"PyTorch runs the same text in tests/formula", {"layer formula", "loss formula"}},
    {"PyTorch has no counterpart; tests/components checks it against seqeval's figures",
     {"metric entity_f1"}},
    {"tests/pretrained compares it with transformers and its tokenizers",
     {"dataset seq2seq", "metric exact_match", "tokenizer pretrained"}},
    {"PyTorch has no counterpart; tests/data checks its tokens",
     {"tokenizer bpe", "tokenizer characters", "tokenizer ngrams", "tokenizer words"}},
    {"PyTorch has no counterpart; tests/studies works its figures out from the predictions",
     {"loss quantile", "metric mase", "metric coverage"}},
    {"it takes no part in training", {"logger csv", "logger tensorboard"}},
};

void note_layer(const Value& layer, std::set<std::string>& used) {
  used.insert("layer " + layer.find("type")->text);
  if (const Value* activation = layer.find("activation")) {
    note_layer(*activation, used);
  }
  if (const Value* layers = layer.find("layers")) {
    for (const Value& inner : layers->items) {
      note_layer(inner, used);
    }
  }
}

std::set<std::string> components_in_cases() {
  std::set<std::string> used;
  for (const ParityCase& one : parity_cases()) {
    const Experiment experiment = one.open();
    used.insert({"dataset " + experiment.dataset.type(), "optimizer " + experiment.optimizer.type(),
                 "schedule " + experiment.schedule.type()});
    for (const auto& [name, head] : experiment.heads) {
      used.insert("loss " + head.loss.type());
      for (const auto& metric : head.metrics) {
        used.insert("metric " + metric.type());
      }
    }
    for (const auto& layer : experiment.model.layers) {
      note_layer(layer.value(), used);
    }
  }
  return used;
}

}  // namespace

TEST_CASE("every built-in has a parity case or a stated reason, and not both") {
  const std::set<std::string> used = components_in_cases();
  std::set<std::string> exempt;
  for (const auto& [reason, names] : parity_exemptions) {
    exempt.insert(names.begin(), names.end());
  }
  for (const Registration& registration : builtins()->all()) {
    const std::string name = kind_name(registration.kind) + " " + registration.name;
    INFO(name << ": see tests/parity/README.md");
    CHECK(used.count(name) + exempt.erase(name) == 1);
  }
  INFO("these have a reason, but do not exist");
  CAPTURE(exempt);
  CHECK(exempt.empty());
}
