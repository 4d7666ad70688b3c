#include "loader/first_use.hpp"

#include <fmt/format.h>

#include <fstream>
#include <netkiln/host.hpp>

#include "config/yaml.hpp"
#include "loader/cache.hpp"
#include "loader/loaded.hpp"
#include "probe/probe.hpp"
#include "support/hash.hpp"

namespace netkiln {
namespace {

void check_once(const AnyChoice& choice, Kind kind, const std::string& shapes,
                const std::function<ProbeReport()>& probe) {
  const std::string& origin = choice.registry().find(kind, choice.type())->origin;
  if (origin.empty() || loaded_library(origin).empty()) {
    return;
  }
  const std::filesystem::path mark =
      passed_checks_folder(loaded_library(origin)) /
      sha256(kind_name(kind) + to_flow_yaml(choice.value()) + shapes);
  if (std::filesystem::exists(mark)) {
    return;
  }
  const ProbeReport report = probe();
  const std::string subject =
      fmt::format("plugin {}: the {} '{}'", origin, kind_name(kind), choice.type());
  if (!report.findings.empty()) {
    throw InputError(subject + " fails its gradient check: " + report.findings.front(),
                     kind == Kind::layer
                         ? "correct it, or declare surrogate_gradient if it is meant"
                         : "correct it, and try 'netkiln plugin check'",
                     choice.place());
  }
  if (report.checked.empty()) {
    warn(subject + " could not be checked" +
         (report.refused.empty() ? "" : ": " + report.refused.back()));
    return;
  }
  // A mark that cannot be written only means another check next time.
  std::error_code ignored;
  std::filesystem::create_directories(mark.parent_path(), ignored);
  std::ofstream(mark) << subject << '\n';
}

}  // namespace

void check_first_use(const Choice<Layer>& layer, const LayerSetup& setup) {
  std::string shapes;
  for (const Shape& input : setup.inputs) {
    shapes += input.text() + ' ';
  }
  check_once(layer, Kind::layer, shapes, [&] {
    return probe_layer(layer, {{setup.inputs}, setup.outputs_needed, true, setup.vocabulary});
  });
}

void check_first_use(const Choice<Loss>& loss) {
  check_once(loss, Kind::loss, "", [&] { return probe_loss(loss, {.quick = true}); });
}

}  // namespace netkiln
