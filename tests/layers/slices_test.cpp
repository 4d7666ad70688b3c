#include <netkiln/sliced_layer.hpp>

#include "probe/probe.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

namespace netkiln::test {
namespace {

/// y = weight × x in two slices and two tiles, with one mistake of the test's choosing.
struct FaultySlices : SlicedLayer {
  std::string fault;
  Index width = 0;

  static void describe(Spec<FaultySlices>& spec) { spec.option("fault", &FaultySlices::fault, ""); }

  Shape setup(LayerSetup& setup) override {
    width = setup.input().size();
    setup.parameters = {{.name = "weight", .shape = {width}, .value = 1}};
    return setup.input();
  }

  Slicing slice(Index batch_rows, Index /*shard_rows*/) const override {
    const Index half = width / 2;
    const Index second = half + (fault == "gap" ? 1 : 0) - (fault == "overlap" ? 1 : 0);
    const Index end = width + (fault == "beyond" ? 1 : 0);
    return batch_rows < 100 ? Slicing{} : Slicing{2, 2, {{0, 0, half}, {0, second, end - second}}};
  }

  void scale(const Pass& pass, Slice slice, ConstTensor from, Tensor to, bool skips) const {
    for (Index i = skips ? 2 * slice.number : slice.number; i < from.size(); i += slice.count) {
      to[i] = from[i] * pass.parameters[0][i % width];
    }
  }

  void forward_slice(const Pass& pass, Slice slice) const override {
    scale(pass, slice, pass.input(), pass.output, fault == "forward");
  }

  void backward_slice(const Pass& pass, Slice slice) const override {
    scale(pass, slice, pass.output_gradient, pass.input_gradient(), fault == "backward");
  }

  void tile_gradient(const Pass& pass, const Tile& tile, std::span<float> gradient) const override {
    for (Index i = 0; i < tile.count; ++i) {
      const Index column = i + (fault == "offset" ? 0 : tile.first);
      float sum = fault == "adds" ? gradient[i] : 0;
      for (Index row = 0; row < pass.rows; ++row) {
        sum += pass.output_gradient(row, column) * pass.input()(row, column);
      }
      gradient[i] = sum + (fault == "reads" ? 0 * pass.parameters[0][0] : 0);
    }
  }
};

std::vector<std::string> findings_on_slices(const std::string& fault) {
  const auto registry = std::make_shared<Registry>();
  registry->add<FaultySlices>("sliced");
  const ProbeReport report =
      probe_layer({yaml("{type: sliced, fault: " + fault + "}"), *registry}, {.quick = true});
  REQUIRE(report.checked.size() == 1);
  return report.findings;
}

TEST_CASE("the probe runs a sliced layer's slices and tiles, as the engine does") {
  CHECK(findings_on_slices("none").empty());
  const auto [fault, message] = GENERATE(table<std::string, std::string>({
      {"forward", "the output"},
      {"backward", "the gradient of the input"},
      {"offset", "the gradient of parameter 'weight'"},
      {"adds", "the gradient of parameter 'weight'"},
      {"reads", "they read none"},
      {"gap", "tiles cover every learned parameter"},
      {"overlap", "two tiles overlap"},
      {"beyond", "outside the learned parameters"},
  }));
  INFO(fault);
  const std::vector<std::string> findings = findings_on_slices(fault);
  REQUIRE(findings.size() == 1);
  CHECK_THAT(findings[0], has_text(message));
}

}  // namespace
}  // namespace netkiln::test
