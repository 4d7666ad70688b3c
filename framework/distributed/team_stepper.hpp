#pragma once

#include <functional>

#include "support/team.hpp"
#include "train/stepper.hpp"

namespace netkiln {

/// What a team's leader has the others do. They decide nothing and write nothing.
struct Order {
  enum class Kind { report, step, give_state, measure, end };

  Kind kind = Kind::end;
  bool measures_gradients = false;
  /// The step, or the position of a split.
  Index number = 0;
};

/// Does work that takes every process. The leader gives the order, and the others have just had it.
void together(Team& team, Order order, const std::function<void()>& work);

/// For the others: waits for the leader's next one.
Order await_order(Team& team);

/// Each process of a team has one. The leader's serves its Training, and each call there becomes
/// an order on which the others make the same call.
class TeamStepper : public Stepper {
 public:
  TeamStepper(const Setup& setup, Team& team) : Stepper(setup, nullptr, &team), team_(team) {}

  void step(Index step, std::span<double> rates, bool measures_gradients) override;
  Measurement measure(const Split& split, const Evaluator::Visitor& visit) override;
  std::vector<NamedTensor> optimizer_state() override;
  std::string profile() const override;

  /// All that the others call.
  void obey(const Order& order);

 private:
  /// Gives every process the leader's values.
  void spread(const std::vector<NamedTensor>& tensors);

  Team& team_;
  std::optional<Evaluator> team_evaluator_;
  /// The others have the weights that are being trained. The leader may measure other ones.
  bool share_weights_ = false;
  /// The leader has all of the optimizer's state.
  bool is_gathered_ = true;
  Index steps_ = 0;
  Index step_bytes_sent_ = 0;
  Index step_bytes_received_ = 0;
};

}  // namespace netkiln
