#include "train/orders.hpp"

#include <csignal>

#include "support/interrupts.hpp"

namespace netkiln {
namespace {

/// A signal to any process goes the other way, since only the leader can save and stop.
void pass_order(Team& team, Order& order) {
  std::vector<int> signals(team.size(), caught_interrupt());
  team.send_one(Team::leader, Team::everyone, order);
  for (int process = 0; process < team.size(); ++process) {
    team.send_one(process, Team::leader, signals[process]);
  }
  team.exchange();
  for (const int signal : signals) {
    if (signal != 0 && caught_interrupt() == 0) {
      std::raise(signal);
    }
  }
}

}  // namespace

void together(Team& team, Order order, const std::function<void()>& work) {
  team.is_at_work = true;
  if (team.leads()) {
    pass_order(team, order);
  }
  work();
  team.is_at_work = false;
}

Order await_order(Team& team) {
  Order order;
  pass_order(team, order);
  return order;
}

void spread(Team& team, const std::vector<NamedTensor>& tensors) {
  for (const NamedTensor& tensor : tensors) {
    team.send(Team::leader, Team::everyone, tensor.values);
  }
  team.exchange();
}

}  // namespace netkiln
