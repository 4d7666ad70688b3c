#pragma once

#include <string>
#include <vector>

namespace netkiln {

/// Whether a name such as "gradient_norm" stands for that figure of every layer.
bool is_layer_figure(const std::string& name);

/// Of the logged metrics, such as "layers.hidden.dead_units", those of one figure, first layer
/// first.
std::vector<std::string> layer_metrics(const std::vector<std::string>& metrics,
                                       const std::string& figure);
/// "hidden", for such a metric.
std::string layer_of(const std::string& metric);
/// What an axis calls the figure.
std::string layer_figure_label(const std::string& figure);

}  // namespace netkiln
