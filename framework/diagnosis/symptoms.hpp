#pragma once

#include <optional>

#include "diagnosis/diagnosis.hpp"
#include "diagnosis/replay.hpp"

namespace netkiln {

// What a run that diverges and one that learns nothing have in common.

/// The name that the user wrote: an activation goes by that of its layer.
std::string written_name(const Model& model, int node);
/// A diagnosis whose cause is "layer 'name' " and then `what`.
Diagnosis blame_layer(const Model& model, int node, const std::string& what, std::string remedy);
/// Two or three digits: "0.0012", "4,500", "3.1e+12".
std::string roughly(double number);

/// The size of the largest of a node's inputs. Indices count as 1.
double input_size(const Model& model, const std::vector<NodeView>& views, int node);

/// Inputs or targets far from the size that the defaults are made for. `nodes` are those to look
/// at.
std::optional<Diagnosis> find_unscaled_data(const Replay& replay, const std::vector<bool>& nodes);
/// First weights that make the values grow from layer to layer.
std::optional<Diagnosis> find_large_start(const Replay& replay, const std::vector<bool>& nodes);

/// The layer whose weights have grown most.
int most_grown(const Model& model, const std::vector<NodeView>& views);
/// "lower optimizer.learning_rate (now 3)" and so on, for a layer whose steps were too large.
std::string lower_rate_remedy(const Replay& replay, int node);

}  // namespace netkiln
