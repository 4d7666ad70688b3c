#include "train/evaluation.hpp"

#include <numeric>

#include "support/mapped_file.hpp"
#include "train/orders.hpp"

namespace netkiln {

Evaluator::Evaluator(const Network& network, NodeStatistics* statistics)
    : network_(network),
      statistics_(statistics),
      batch_rows_(evaluation_rows(network.model)),
      feed_(network, batch_rows_),
      meter_(network),
      rooms_(network.heads.size()) {}

Plan& Evaluator::plan_for(Team* team) {
  std::optional<Plan>& made = team != nullptr ? team_plan_ : own_plan_;
  return made ? *made
              : made.emplace(network_.model, batch_rows_, network_.seed, std::nullopt, statistics_,
                             team);
}

void Evaluator::run(const Split& split, bool with_targets, bool measures, const Visitor& visit,
                    Team* team) {
  Plan& plan = plan_for(team);
  std::vector<Index> chosen;
  std::vector<Predictions> heads(network_.heads.size());
  for (Index first = 0; first < split.rows(); first += batch_rows_) {
    chosen.resize(std::min(batch_rows_, split.rows() - first));
    std::iota(chosen.begin(), chosen.end(), first);
    feed_.choose(split, chosen, with_targets);
    plan.run({std::ssize(chosen), feed_, measures, first / batch_rows_});
    if (team != nullptr && !team->leads()) {
      continue;
    }
    for (Index head = 0; head < std::ssize(heads); ++head) {
      heads[head] =
          decide(network_.heads[head],
                 meter_.decode(head, plan.output(head), feed_.targets(head).values), rooms_[head]);
      if (measures) {
        meter_.add(head, plan.score(head), feed_.targets(head), heads[head]);
      }
    }
    if (visit) {
      visit({first, std::ssize(chosen), heads, plan, feed_});
    }
  }
  if (measures) {
    MappedFile::require_unchanged();
  }
}

Measurement Evaluator::measure(const Split& split, const Visitor& visit) {
  Team* team = setup_ != nullptr ? setup_->team : nullptr;
  for (Index number = 0; team != nullptr && number < std::ssize(setup_->data.splits); ++number) {
    if (setup_->data.splits[number].second.get() == &split) {
      together(*team, {.kind = Order::Kind::measure, .number = number}, [&] {
        // The leader may have put the best weights back.
        spread(*team, network_.model.tensors());
        run(split, true, true, visit, team);
      });
      return team->leads() ? meter_.take() : Measurement();
    }
  }
  run(split, true, true, visit);
  return meter_.take();
}

void Evaluator::predict(const Split& split, const Visitor& visit, bool with_targets) {
  run(split, with_targets, false, visit);
}

}  // namespace netkiln
