#include "distributed/team_stepper.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "support/interrupts.hpp"
#include "support/mapped_file.hpp"
#include "support/text.hpp"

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

void TeamStepper::spread(const std::vector<NamedTensor>& tensors) {
  for (const NamedTensor& tensor : tensors) {
    team_.send(Team::leader, Team::everyone, tensor.values);
  }
  team_.exchange();
}

void TeamStepper::step(Index step, std::span<double> rates, bool measures_gradients) {
  together(team_, {Order::Kind::step, measures_gradients, step}, [&] {
    if (steps_++ == 0) {
      spread(plan().optimizer_state());
    }
    if (!std::exchange(share_weights_, true)) {
      spread(setup_.network.model.tensors());
    }
    const Index sent = team_.bytes_sent();
    const Index received = team_.bytes_received();
    team_.send(Team::leader, Team::everyone, rates);
    team_.exchange();
    Stepper::step(step, rates, measures_gradients);
    step_bytes_sent_ += team_.bytes_sent() - sent;
    step_bytes_received_ += team_.bytes_received() - received;
  });
  is_gathered_ = false;
}

Measurement TeamStepper::measure(const Split& split, const Evaluator::Visitor& visit) {
  const auto& splits = setup_.data.splits;
  const auto found =
      std::ranges::find(splits, &split, [](const auto& named) { return named.second.get(); });
  if (found == splits.end()) {
    // The others do not have these rows.
    return Stepper::measure(split, visit);
  }
  Measurement result;
  together(team_, {.kind = Order::Kind::measure, .number = found - splits.begin()}, [&] {
    spread(setup_.network.model.tensors());
    share_weights_ = false;
    result = (team_evaluator_ ? *team_evaluator_
                              : team_evaluator_.emplace(setup_.network, nullptr, &team_))
                 .measure(split, visit);
  });
  return result;
}

std::vector<NamedTensor> TeamStepper::optimizer_state() {
  if (!std::exchange(is_gathered_, true)) {
    together(team_, {Order::Kind::give_state}, [this] {
      // Each process may have its own copy of the data.
      MappedFile::require_same_bytes();
      plan().gather_optimizer_state();
    });
  }
  return Stepper::optimizer_state();
}

std::string TeamStepper::profile() const {
  const auto a_step = [this](Index bytes) {
    return format_bytes(static_cast<double>(bytes) /
                        static_cast<double>(std::max<Index>(steps_, 1)));
  };
  return fmt::format("{}in a step, this process sent {} and received {}\n", Stepper::profile(),
                     a_step(step_bytes_sent_), a_step(step_bytes_received_));
}

void TeamStepper::obey(const Order& order) {
  if (order.kind == Order::Kind::step) {
    std::vector<double> rates(optimizers().rule().optimizers.size());
    step(order.number, rates, order.measures_gradients);
  } else if (order.kind == Order::Kind::measure) {
    measure(*setup_.data.splits.at(order.number).second, {});
  } else {
    optimizer_state();
  }
}

}  // namespace netkiln
