#include "diagnosis/no_learning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "diagnosis/examination.hpp"
#include "diagnosis/input_signal.hpp"
#include "diagnosis/symptoms.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

constexpr Index most_early_steps = 10;
constexpr double nearly_all = 0.9;
/// An activation that turns values this large into ones within ±1 passes on almost no gradient.
constexpr double saturating = 8;
/// A layer's weights have been thrown, if within the early steps they move by so much of their
/// size.
constexpr double violent_drift = 3;
constexpr double slight_drift = 0.05;
constexpr double vanished_gradient = 1e-3;

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

Diagnosis blame_no_layer(const std::string& cause, std::string remedy) {
  return {"", "no layer is at fault: " + cause, std::move(remedy)};
}

/// `advice`, unless more steps are known to do no good.
std::string if_longer_helps(const Examination& seen, const std::string& advice) {
  return seen.is_past_best ? "" : advice;
}

std::string overfitting_remedy(const Examination& seen) {
  return fmt::format(
      "use more rows, {}dropout or weight_decay, and check that the inputs can tell the target at "
      "all",
      seen.setup.experiment.training.early_stopping ? "" : "early_stopping, ");
}

/// A tagger's baseline has the training rows by heart, so it is no measure of having begun.
bool has_only_begun(const Examination& seen) {
  constexpr double slight_gain = 0.2;
  const double start = seen.setup.network.heads[seen.head].target.shifts.empty()
                           ? std::max(seen.baseline_loss, seen.constant_loss)
                           : seen.baseline_loss;
  return start - seen.loss < slight_gain * std::abs(start);
}

Diagnosis describe_overfitting(const Examination& seen) {
  constexpr Index few_rows = 100;
  const auto& [name, split] = seen.setup.data.splits.back();
  std::string advice = "it has memorized them";
  if (has_only_begun(seen)) {
    advice = seen.is_past_best ? "more training only made it worse there"
                               : "train for longer; if only the training loss falls then";
  }
  return blame_no_layer(
      fmt::format("the model {} its training rows (a loss of {:.3g}, against the baseline's "
                  "{:.3g}), but that does not show clearly on the {} {} rows",
                  has_only_begun(seen) ? "has begun to fit" : "fits", seen.loss, seen.baseline_loss,
                  with_commas(split->rows()), name),
      fmt::format(
          "{}{}: {}",
          split->rows() < few_rows ? "hold out more rows, as so few can hide a gain; or " : "",
          advice, overfitting_remedy(seen)));
}

/// It beats one answer for all, and so the baseline is one that goes by the token.
Diagnosis describe_token_level(const Examination& seen) {
  const bool can_gain = !seen.is_past_best && seen.loss > 1.1 * seen.baseline_loss;
  return blame_no_layer(
      "the model has learned something, but no more than each token tells by itself",
      std::string(can_gain ? "train for longer; or " : "") +
          "use more rows, and check that the tokens around it can tell more");
}

/// On noise, a sound model lets its units die and its weights fade, since a constant is the best
/// answer. So such symptoms count only if the inputs are seen to tell something, or if they were
/// there from the start.
class Rules {
 public:
  explicit Rules(const Examination& seen)
      : seen_(seen),
        has_signal_(inputs_tell_target(seen.setup.network, seen.head, seen.sample)),
        loss_in_training_(has_signal_ && std::ranges::any_of(model_.nodes(), &Node::keeps_state)
                              ? seen.loss_in_training()
                              : INFINITY),
        replay_(seen.setup),
        early_(replay_.first()),
        weights_(replay_.weights_of(model_)) {
    while (early_.step < std::min(most_early_steps, seen.steps / 5) && !replay_.has_diverged() &&
           seen.allowance.spend(seen.allowance.costs.step)) {
      early_ = replay_.inspect();
    }
    for (int node = model_.input_count(); node < std::ssize(seen.nodes); ++node) {
      if (seen.is_needed[node] && !model_.nodes()[node].setup.is_view) {
        layers_.push_back(node);
      }
    }
  }

  Diagnosis apply() const {
    if (seen_.beats_baseline && seen_.setup.data.splits.size() > 1) {
      return thrown_weights().value_or(describe_overfitting(seen_));
    }
    for (const auto rule :
         {&Rules::constant_inputs, &Rules::stale_statistics, &Rules::confined_output,
          &Rules::bad_start, &Rules::dead_from_start, &Rules::thrown_weights, &Rules::high_rate,
          &Rules::faded_weights, &Rules::heavy_dropout, &Rules::vanishing_gradient,
          &Rules::stuck_layer, &Rules::standing_still, &Rules::no_bend}) {
      if (std::optional<Diagnosis> found = (this->*rule)()) {
        return *found;
      }
    }
    if (seen_.beats_constant && seen_.baseline_loss < 0.9 * seen_.constant_loss &&
        !has_only_begun(seen_)) {
      return describe_token_level(seen_);
    }
    if (has_signal_) {
      return blame_no_layer(
          "the inputs tell something about the target, but the model has not learned it yet",
          if_longer_helps(seen_, "train for longer, or ") +
              "try the rate that 'netkiln lr-find' suggests");
    }
    return blame_no_layer(
        "no input, taken alone, tells more about the target than chance would",
        "check that the target is the right one and that its rows match the inputs'" +
            if_longer_helps(seen_, "; if only inputs together tell it, train for longer"));
  }

 private:
  const Node& node(int position) const { return model_.nodes()[position]; }
  const std::vector<NodeView>& start() const { return replay_.first().nodes; }

  template <class Test>
  std::optional<int> first_layer(const Test& test) const {
    const auto found = std::ranges::find_if(layers_, test);
    return found == layers_.end() ? std::nullopt : std::optional(*found);
  }

  bool is_dead(int layer) const { return seen_.dead_shares[layer] >= nearly_all; }
  bool is_saturated(int layer) const {
    const LayerSetup& setup = node(layer).setup;
    return setup.keeps_zero_gradients && setup.scores != LayerSetup::Scores::never_negative &&
           input_size(model_, seen_.nodes, layer) > saturating &&
           seen_.nodes[layer].values.size() <= 1;
  }
  std::optional<int> first_stuck() const {
    return first_layer([this](int layer) { return is_dead(layer) || is_saturated(layer); });
  }
  std::optional<int> first_faded() const {
    return first_layer([this](int each) {
      return weights_[each].growth < 0.2 && replay_.optimizer_of(each).weight_decay > 0;
    });
  }
  bool has_more_rate_than_decay(int layer) const {
    return replay_.optimizer_of(layer).learning_rate > replay_.optimizer_of(layer).weight_decay;
  }
  std::string stuck_text(int layer) const {
    return is_dead(layer)
               ? fmt::format("is dead: {} of its units give the same value for every row",
                             percent(seen_.dead_shares[layer]))
               : fmt::format("is saturated: its {} gets values of about {}, where it is flat",
                             node(layer).choice.type(),
                             roughly(input_size(model_, seen_.nodes, layer)));
  }
  bool is_far_behind() const { return seen_.loss > 1.5 * seen_.baseline_loss; }

  std::optional<Diagnosis> constant_inputs() const {
    for (int input = 0; input < model_.input_count(); ++input) {
      if (seen_.is_needed[input] && (seen_.dead_shares[input] < 1 || has_signal_)) {
        return std::nullopt;
      }
    }
    return blame_no_layer("the training rows all have the same inputs",
                          "check which columns or arrays the dataset reads");
  }

  std::optional<Diagnosis> stale_statistics() const {
    const auto layer = first_layer([this](int each) { return node(each).keeps_state(); });
    if (!layer || !(loss_in_training_ < 0.8 * std::min(seen_.baseline_loss, seen_.loss))) {
      return std::nullopt;
    }
    return blame_layer(
        model_, *layer,
        fmt::format("has running statistics that do not fit: the loss is {:.3g} with each batch's "
                    "own, and {:.3g} with those",
                    loss_in_training_, seen_.loss),
        "train for more steps, raise its momentum or the batch size, or use layer_norm");
  }

  std::optional<Diagnosis> confined_output() const {
    const Node& last = scoring_node(model_, seen_.head);
    double outside = 0;
    if (last.setup.scores == LayerSetup::Scores::never_negative) {
      outside = seen_.negative_targets;
    } else if (last.setup.scores == LayerSetup::Scores::zero_to_one) {
      outside = seen_.negative_targets + seen_.targets_above_one;
    } else if (last.layer && last.choice.type() == "tanh") {
      outside = seen_.targets_beyond_one;
    }
    if (seen_.setup.network.heads[seen_.head].meaning != Head::Meaning::numbers || outside < 0.4) {
      return std::nullopt;
    }
    return blame_layer(model_, static_cast<int>(&last - model_.nodes().data()),
                       fmt::format("ends with a {}, which cannot give {} of the targets",
                                   last.choice.type(), percent(outside)),
                       "remove that activation");
  }

  std::optional<Diagnosis> bad_start() const {
    if (!has_signal_ && !is_far_behind()) {
      return std::nullopt;
    }
    const std::optional<Diagnosis> found = find_unscaled_data(replay_, seen_.is_needed);
    return found ? found : find_large_start(replay_, seen_.is_needed);
  }

  std::optional<Diagnosis> dead_from_start() const {
    const auto layer = first_layer([this](int each) { return is_dead(each); });
    if (!layer) {
      return std::nullopt;
    }
    const bool gave_zeros = start()[*layer].values.zero_share() > 0.99;
    const bool blocks_gradient =
        std::ranges::all_of(node(*layer).inputs,
                            [&](int input) {
                              return start()[input].gradient.count > 0 &&
                                     start()[input].gradient.zero_share() == 1;
                            }) &&
        start()[*layer].gradient.zero_share() < 1;
    if (!gave_zeros && !blocks_gradient && !(has_signal_ && start()[*layer].values.size() < 1e-6)) {
      return std::nullopt;
    }
    return blame_layer(
        model_, *layer, stuck_text(*layer) + ", and it was so from the first step",
        "its initial weights or biases switch it off: leave out weight_init and bias_init");
  }

  std::optional<Diagnosis> thrown_weights() const {
    const std::optional<int> stuck = first_stuck();
    const int early = std::ranges::max(learning_layers(model_), {},
                                       [this](int layer) { return early_.nodes[layer].drift; });
    const bool was_thrown = early_.nodes[early].drift > violent_drift;
    const int grown = was_thrown ? early : most_grown(model_, weights_);
    const bool has_grown = weights_[grown].growth > violent_drift;
    if (!((was_thrown || has_grown) && (is_far_behind() || (stuck && has_signal_))) &&
        !(was_thrown && has_signal_)) {
      return std::nullopt;
    }
    const std::string whose = stuck && written_name(model_, *stuck) != written_name(model_, grown)
                                  ? "the weights of " + in_quotes(written_name(model_, grown))
                                  : "its weights";
    const std::string motion =
        was_thrown ? fmt::format("{} moved {} by {} times their size", counted(early_.step, "step"),
                                 whose, roughly(early_.nodes[grown].drift))
                   : fmt::format("training made {} {} times as large", whose,
                                 roughly(weights_[grown].growth));
    return blame_layer(model_, stuck.value_or(grown),
                       (stuck ? stuck_text(*stuck) + ", after " : "does not settle: ") + motion +
                           ", as happens when the learning rate is too high",
                       lower_rate_remedy(replay_, grown));
  }

  /// Too high a rate may kill units with no violent step, and decay then fades what no gradient
  /// keeps up. That looks like too much decay, so a lower rate is tried.
  std::optional<Diagnosis> high_rate() const {
    const std::optional<int> faded = first_faded();
    const std::optional<int> layer = faded ? faded : first_stuck();
    if (!layer || !has_signal_ || (faded && !has_more_rate_than_decay(*faded))) {
      return std::nullopt;
    }
    for (const double share : {1.0 / 30, 1.0 / 1000}) {
      if (seen_.learns_at(share)) {
        return blame_layer(
            model_, *layer,
            fmt::format("{}, as the learning rate is too high: at {} the model learns",
                        faded ? "has faded" : stuck_text(*layer),
                        roughly(share * replay_.optimizer_of(*layer).learning_rate)),
            lower_rate_remedy(replay_, *layer));
      }
    }
    return std::nullopt;
  }

  std::optional<Diagnosis> faded_weights() const {
    const std::optional<int> layer = first_faded();
    if (!layer || !has_signal_) {
      return std::nullopt;
    }
    return blame_layer(
        model_, *layer,
        fmt::format("has faded: weight decay has left its weights {} of their initial size",
                    percent(weights_[*layer].growth)),
        fmt::format(
            "lower optimizer.weight_decay (now {:g}){}", replay_.optimizer_of(*layer).weight_decay,
            has_more_rate_than_decay(*layer) ? ", and " + lower_rate_remedy(replay_, *layer) : ""));
  }

  std::optional<Diagnosis> heavy_dropout() const {
    const auto kept = [this](int layer) {
      return (1 - start()[layer].values.zero_share()) /
             (1 - start()[node(layer).inputs[0]].values.zero_share());
    };
    const auto layer = first_layer([&](int each) {
      return node(each).choice.type() == "dropout" && kept(each) < 1.5 * (1 - nearly_all);
    });
    if (!layer || !has_signal_) {
      return std::nullopt;
    }
    return blame_layer(model_, *layer,
                       fmt::format("drops {} of its values", percent(1 - kept(*layer))),
                       "its rate is the share to drop, not to keep: lower it to 0.5 or less");
  }

  std::optional<Diagnosis> vanishing_gradient() const {
    std::vector<int> learners = learning_layers(model_);
    std::erase_if(learners, [this](int layer) { return !seen_.is_needed[layer]; });
    if (learners.empty() || !has_signal_) {
      return std::nullopt;
    }
    const double share =
        early_.nodes[learners.front()].gradient_norm / early_.nodes[learners.back()].gradient_norm;
    const bool was_so = start()[learners.front()].gradient_norm <
                        vanished_gradient * start()[learners.back()].gradient_norm;
    if (!(share < vanished_gradient) || !was_so) {
      return std::nullopt;
    }
    return blame_layer(
        model_, learners.front(),
        fmt::format(
            "gets almost no gradient: {} times that of {}, as it shrinks in the layers between",
            roughly(share), in_quotes(node(learners.back()).name)),
        "use relu with weight_init: kaiming_normal, add batch_norm or residual blocks, or use "
        "fewer layers");
  }

  std::optional<Diagnosis> stuck_layer() const {
    const std::optional<int> layer = first_stuck();
    if (!layer || !has_signal_) {
      return std::nullopt;
    }
    return blame_layer(
        model_, *layer, stuck_text(*layer),
        is_dead(*layer)
            ? "give it more units, use leaky_relu, or " + lower_rate_remedy(replay_, *layer)
            : "make its initial weights smaller, or put batch_norm before its activation");
  }

  std::optional<Diagnosis> standing_still() const {
    const double drift = std::ranges::max(weights_, {}, &NodeView::drift).drift;
    if (drift >= slight_drift || (!has_signal_ && drift >= slight_drift / 10)) {
      return std::nullopt;
    }
    const std::optional<double>& clip = seen_.setup.experiment.training.clip_norm;
    const double gradient = std::ranges::max(start(), {}, &NodeView::gradient_norm).gradient_norm;
    return blame_no_layer(
        fmt::format("the weights have hardly moved, by {}% at most in {}", roughly(100 * drift),
                    counted(seen_.steps, "step")),
        clip && *clip < gradient / 100
            ? fmt::format("raise training.clip_norm (now {:g}), as the gradient's norm is about {}",
                          *clip, roughly(gradient))
            : fmt::format(
                  "raise optimizer.learning_rate (now {:g}){}; 'netkiln lr-find' suggests one",
                  replay_.optimizer_of(0).learning_rate,
                  if_longer_helps(seen_, ", or train for longer")));
  }

  std::optional<Diagnosis> no_bend() const {
    const auto bends = [this](int layer) {
      const std::string& type = node(layer).choice.type();
      return type != "dense" && type != "linear" && type != "dropout" && type != "flatten";
    };
    if (!has_signal_ || first_layer(bends)) {
      return std::nullopt;
    }
    return blame_no_layer("the model has no activation, so it can only follow straight lines",
                          "add a dense layer with 'activation: relu' before the last" +
                              if_longer_helps(seen_, ", or train for longer"));
  }

  const Examination& seen_;
  const Model& model_ = seen_.model;
  bool has_signal_;
  /// It comes before the replay, so that only one of their trainings is in memory at a time.
  double loss_in_training_;
  Replay replay_;
  /// The last of the steps that are trained again.
  StepView early_;
  /// The growth and drift of the trained weights.
  std::vector<NodeView> weights_;
  /// Those that the head depends on.
  std::vector<int> layers_;
};

}  // namespace

std::optional<Diagnosis> diagnose_no_learning(const Setup& trained, Index head, Index steps,
                                              Index saved_step) {
  const auto least_rows = static_cast<double>(std::min<Index>(trained.data.train().rows(), 32));
  Allowance allowance(trained, steps);
  // The first step is always trained again. Half of the rest is for the sample, whose statistics
  // take about as long as its forward pass.
  const double row = 2 * allowance.costs.evaluating_a_row;
  if (!allowance.spend_on_training(1) || allowance.left() / 2 < least_rows * row) {
    return std::nullopt;
  }
  const double wanted =
      static_cast<double>(std::clamp<Index>(steps * trained.batch_rows / 10, 512, 4096));
  const double rows = std::min(wanted, allowance.left() / 2 / row);
  allowance.spend(rows * row);
  const Examination seen(trained, head, steps, saved_step, static_cast<Index>(rows), allowance);
  Diagnosis found = seen.beats_baseline && trained.data.splits.size() > 1 && !has_only_begun(seen)
                        ? describe_overfitting(seen)
                        : Rules(seen).apply();
  if (const std::string& name = trained.network.heads[head].name();
      trained.network.heads.size() > 1) {
    found.cause = fmt::format("for the head {}, {}", in_quotes(name), found.cause);
  }
  return found;
}

}  // namespace netkiln
