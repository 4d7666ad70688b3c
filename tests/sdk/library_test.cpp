#include "kernels/cpu.hpp"
#include "support/catch.hpp"
#include "support/runs.hpp"

namespace netkiln::test {
namespace {

TEST_CASE("oneDNN's default floating-point mode changes no result") {
  const Scratch scratch;
  write_image_experiment(scratch);
  const std::string run =
      "netkiln run images.yaml training.epochs=1 'model.layers=["
      "{type: conv2d, filters: 32, kernel: 1}, {type: conv2d, filters: 32, kernel: 2},"
      "{type: conv2d, filters: 64, kernel: 2, groups: 2}, {type: dense, units: auto}]' --out ";
  succeed(scratch, run + "strict");
  succeed(scratch, "ONEDNN_DEFAULT_FPMATH_MODE=BF16 ONEDNN_VERBOSE=1 " + run + "loose >calls");
  CHECK(same_results(scratch, "strict", "loose"));
  // Only some CPUs would round, but oneDNN names the mode of each call on all of them.
  CHECK_THAT(scratch.read("calls"), has_text(",convolution,") && !has_text("fpmath:bf16"));
}

TEST_CASE("a oneDNN that brings its own threads is refused before a run's folder exists") {
  const Scratch scratch;
  write_table_experiment(scratch);
  const Outcome outcome =
      scratch.shell("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD='" TBB_ONEDNN
                    "' netkiln run table.yaml --out run");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has_text("whose threads netkiln cannot control") && has_text("OpenMP"));
  CHECK_FALSE(std::filesystem::exists(scratch / "run"));
}

TEST_CASE("the instruction set has a name of this kind of CPU") {
  const std::string name = kernels::instruction_set();
  CAPTURE(name);
#if defined(__aarch64__)
  CHECK((name == "neon" || name.starts_with("sve_")));
#else
  CHECK((name.starts_with("avx") || name.starts_with("sse")));
#endif
}

}  // namespace
}  // namespace netkiln::test
