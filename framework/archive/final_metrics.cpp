#include "archive/final_metrics.hpp"

#include "archive/records.hpp"
#include "train/evaluation.hpp"

namespace netkiln {
namespace {

constexpr std::size_t most_confusion_classes = 100;

SplitMetrics measure_split(Evaluator& evaluator, const std::string& name, const Split& split,
                           std::size_t classes) {
  std::vector confusion(classes, std::vector<Index>(classes));
  const Evaluator::Visitor count = [&confusion](Index /*first_row*/, const Predictions& batch) {
    for (Index row = 0; row < batch.rows(); ++row) {
      ++confusion.at(batch.true_class(row)).at(batch.predicted_class(row));
    }
  };
  Measurement measured = evaluator.measure(split, classes > 0 ? count : nullptr);
  for (auto& [metric, value] : measured.values) {
    value = stored_figure(value);
  }
  return {name, measured.rows, std::move(measured.values), std::move(confusion)};
}

}  // namespace

void measure_final_metrics(const Setup& setup, RunInfo& info) {
  const std::vector<std::string>& classes = setup.network.encoding.targets.classes;
  info.classes = classes.size() <= most_confusion_classes ? classes : std::vector<std::string>();
  info.metrics.clear();
  Evaluator evaluator(setup.network);
  for (const auto& [name, split] : {std::pair{"train", setup.data.train},
                                    {"validation", setup.data.validation},
                                    {"test", setup.data.test}}) {
    if (split) {
      info.metrics.push_back(measure_split(evaluator, name, *split, info.classes.size()));
    }
  }
}

}  // namespace netkiln
