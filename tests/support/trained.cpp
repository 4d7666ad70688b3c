#include "support/trained.hpp"

#include <algorithm>
#include <cmath>

#include "config/load.hpp"
#include "support/components.hpp"

namespace netkiln::test {
namespace {

class RandomSplit : public Split {
 public:
  RandomSplit(const std::string& name, Index classes, Index rows)
      : inputs_(0, "inputs", name), targets_(0, "targets", name), classes_(classes), rows_(rows) {}

  Index rows() const override { return rows_; }

  void gather_input(Index /*input*/, std::span<const Index> chosen, Tensor inputs) const override {
    for (Index row = 0; row < inputs.rows; ++row) {
      inputs_.fork(chosen[row]).fill_normal(0, inputs.row(row));
    }
  }

  void gather_target(Index /*head*/, std::span<const Index> chosen, Tensor targets) const override {
    for (Index row = 0; row < targets.rows; ++row) {
      targets[row] = classes_ > 0 ? static_cast<float>(targets_.below(classes_, chosen[row]))
                                  : targets_.normal(chosen[row]);
    }
  }

 private:
  Random inputs_;
  Random targets_;
  Index classes_;
  Index rows_;
};

/// Another split's rows, with one more head.
class FurtherTarget : public Split {
 public:
  FurtherTarget(std::shared_ptr<const Split> others, Index head, Index classes)
      : others_(std::move(others)), head_(head), classes_(classes) {}

  Index rows() const override { return others_->rows(); }
  bool has_gaps(Index head) const override { return head == head_ || others_->has_gaps(head); }

  void gather_input(Index input, std::span<const Index> chosen, Tensor inputs) const override {
    others_->gather_input(input, chosen, inputs);
  }

  void gather_target(Index head, std::span<const Index> chosen, Tensor targets) const override {
    if (head != head_) {
      others_->gather_target(head, chosen, targets);
      return;
    }
    const Random random = Random(0, "targets").fork(head);
    for (Index at = 0; at < targets.size(); ++at) {
      const Index position = chosen[at / targets.width] * targets.width + at % targets.width;
      const float value = classes_ > 0 ? static_cast<float>(random.below(classes_, position))
                                       : random.normal(position);
      targets[at] = position % 3 == 1 ? NAN : value;
    }
  }

 private:
  std::shared_ptr<const Split> others_;
  Index head_;
  Index classes_;
};

Targets numbered_classes(Index classes) {
  Targets targets{.kind = classes > 0 ? TargetKind::classes : TargetKind::numbers};
  for (Index label = 0; label < classes; ++label) {
    targets.classes.push_back(std::to_string(label));
  }
  return targets;
}

}  // namespace

Experiment experiment_of(const std::string& text) {
  Value tree = yaml(text);
  if (tree.find("dataset") == nullptr) {
    tree.set("dataset", yaml("{type: inline, inputs: [[0]], targets: [0]}"));
  }
  return check_experiment(tree.set("name", Value::of_text("test")), builtins());
}

PreparedData noise_data(const Shape& shape, Index classes, Index rows, Index validation_rows) {
  PreparedData data;
  data.encoding.add(plain_array("input", shape));
  data.encoding.targets.push_back({"", {""}, {}, numbered_classes(classes)});
  data.splits.emplace_back("train", std::make_shared<RandomSplit>("train", classes, rows));
  if (validation_rows > 0) {
    data.splits.emplace_back("validation",
                             std::make_shared<RandomSplit>("validation", classes, validation_rows));
  }
  return data;
}

void add_noise_target(PreparedData& data, const std::string& head, Index classes,
                      const Shape& shape) {
  for (auto& [name, split] : data.splits) {
    split = std::make_shared<FurtherTarget>(split, std::ssize(data.encoding.targets), classes);
  }
  data.encoding.targets.push_back({head, {head}, {}, numbered_classes(classes), shape});
}

std::vector<Record> train_fully(Training& training) {
  std::vector<Record> records;
  while (!training.finished()) {
    std::ranges::move(training.advance(), std::back_inserter(records));
  }
  std::ranges::move(training.conclude(), std::back_inserter(records));
  return records;
}

std::vector<float> all_weights(const Model& model) {
  std::vector<float> weights;
  for (const NamedTensor& tensor : model.tensors()) {
    weights.insert(weights.end(), tensor.values.begin(), tensor.values.end());
  }
  return weights;
}

}  // namespace netkiln::test
