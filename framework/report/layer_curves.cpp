#include "report/layer_curves.hpp"

#include <algorithm>

#include "train/layer_log.hpp"

namespace netkiln {

bool is_layer_figure(const std::string& name) {
  return std::ranges::count(layer_figures, name) > 0;
}

std::vector<std::string> layer_metrics(const std::vector<std::string>& metrics,
                                       const std::string& figure) {
  std::vector<std::string> found;
  std::ranges::copy_if(metrics, std::back_inserter(found), [&figure](const std::string& metric) {
    return metric.starts_with(std::string(layers_split) + '.') && metric.ends_with('.' + figure);
  });
  return found;
}

std::string layer_of(const std::string& metric) {
  const std::size_t first = metric.find('.') + 1;
  return metric.substr(first, metric.rfind('.') - first);
}

std::string layer_figure_label(const std::string& figure) {
  constexpr std::array labels{"gradient norm", "update size / weight norm", "share of dead units"};
  return labels.at(std::ranges::find(layer_figures, figure) - layer_figures.begin());
}

}  // namespace netkiln
