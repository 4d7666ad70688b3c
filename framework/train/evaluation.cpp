#include "train/evaluation.hpp"

#include <numeric>

#include "support/mapped_file.hpp"

namespace netkiln {

Evaluator::Evaluator(const Network& network, NodeStatistics* statistics, Team* team)
    : network_(network),
      has_answers_(team == nullptr || team->leads()),
      batch_rows_(evaluation_rows(network.model)),
      plan_(network.model, batch_rows_, network.seed, std::nullopt, statistics, team),
      feed_(network, batch_rows_),
      meter_(network),
      rooms_(network.heads.size()) {}

void Evaluator::run(const Split& split, bool with_targets, bool measures, const Visitor& visit) {
  std::vector<Index> chosen;
  std::vector<Predictions> heads(network_.heads.size());
  for (Index first = 0; first < split.rows(); first += batch_rows_) {
    chosen.resize(std::min(batch_rows_, split.rows() - first));
    std::iota(chosen.begin(), chosen.end(), first);
    feed_.choose(split, chosen, with_targets);
    plan_.run({std::ssize(chosen), feed_, measures, first / batch_rows_});
    if (!has_answers_) {
      continue;
    }
    for (Index head = 0; head < std::ssize(heads); ++head) {
      heads[head] =
          decide(network_.heads[head], meter_.decode(head, plan_.output(head), feed_.targets(head)),
                 rooms_[head]);
      if (measures) {
        meter_.add(head, plan_.score(head), feed_.targets(head), heads[head]);
      }
    }
    if (visit) {
      visit({first, std::ssize(chosen), heads, plan_, feed_});
    }
  }
  if (measures) {
    MappedFile::require_unchanged();
  }
}

Measurement Evaluator::measure(const Split& split, const Visitor& visit) {
  run(split, true, true, visit);
  return meter_.take();
}

void Evaluator::predict(const Split& split, const Visitor& visit, bool with_targets) {
  run(split, with_targets, false, visit);
}

}  // namespace netkiln
