#include <netkiln/vectorize.hpp>

#include "kernels/record.hpp"
#include "probe/layer_run.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

namespace netkiln::test {
namespace {

TEST_CASE("ordinary layers run none of oneDNN's reference kernels") {
  if (vector_unit() == VectorUnit::baseline) {
    skip("this CPU has neither AVX2 nor AVX-512");
  }
  const auto [text, input] = GENERATE(table<std::string, Shape>({
      {"{type: conv2d, filters: 32, kernel: 5, padding: 2}", {28, 28, 1}},
      {"{type: conv2d, filters: 64, kernel: 5, padding: 2}", {14, 14, 32}},
      {"{type: conv2d, filters: 6, kernel: 5}", {28, 28, 1}},
      {"{type: conv2d, filters: 16, kernel: 5}", {12, 12, 6}},
      {"{type: conv2d, filters: 64, kernel: 7, stride: 2, padding: 3}", {32, 32, 3}},
      {"{type: conv2d, filters: 128, kernel: 3, padding: 1, bias: false}", {7, 7, 128}},
      {"{type: conv2d, filters: 64, kernel: 3, stride: 2, padding: 1}", {14, 14, 32}},
      {"{type: conv2d, filters: 64, kernel: 1, stride: 2}", {14, 14, 32}},
      {"{type: conv2d, filters: 20, kernel: 4, padding: 'same'}", {9, 9, 10}},
      {"{type: conv2d, filters: 16, kernel: 3, dilation: 2, padding: 2}", {14, 14, 16}},
      {"{type: conv2d, filters: 32, kernel: 3, groups: 32, padding: 1}", {14, 14, 32}},
      {"{type: conv2d, filters: 12, kernel: 3, groups: 3}", {14, 14, 12}},
      {"{type: conv2d, filters: 16, kernel: 9, padding: 4}", {28, 28, 64}},
      {"{type: conv2d, filters: 10, kernel: 9}", {28, 28, 16}},
      {"{type: avg_pool2d, kernel: 2}", {28, 28, 6}},
      {"{type: avg_pool2d, kernel: 3, stride: 2, padding: 1}", {14, 14, 32}},
      {"global_avg_pool2d", {7, 7, 128}},
      {"layer_norm", {100}},
      {"softmax", {10}},
      {"elu", {625}},
      {"gelu", {625}},
      {"sigmoid", {625}},
      {"silu", {625}},
      {"softplus", {625}},
      {"tanh", {625}},
  }));
  const probe::Subject subject = probe::make_subject(choose<Layer>(text), {input}, 12);
  std::vector<std::string> names;
  kernels::record(&names);
  probe::run_layer(subject, {.shard_rows = 8});
  kernels::record(nullptr);

  INFO(text);
  REQUIRE_FALSE(names.empty());
  for (const std::string& kernel : names) {
    CHECK_THAT(kernel, !has_text("ref"));
  }
}

}  // namespace
}  // namespace netkiln::test
