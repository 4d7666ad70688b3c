#include <algorithm>

#include "cases.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/safetensors.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

ConstTensor rows_of(const StoredTensor& tensor) {
  return {tensor.values.data(), tensor.shape[0], tensor.shape[1]};
}

double score_in_batches(Metric& metric, ConstTensor outputs, ConstTensor targets, Index batch) {
  const std::size_t classes = metric.needs() == TargetKind::classes ? outputs.width : 0;
  metric.setup({metric.needs(), targets.width, std::vector<std::string>(classes)});
  Metric::Tally tally;
  for (Index first = 0; first < outputs.rows; first += batch) {
    const Index count = std::min(batch, outputs.rows - first);
    metric.add({outputs.slice(first, count), targets.slice(first, count)}, tally);
  }
  return metric.result(tally);
}

}  // namespace

TEST_CASE("metrics agree with scikit-learn, however the rows arrive") {
  const TensorFile file = read_safetensors(parity_fixtures() / "metrics.safetensors");
  const Index batch = GENERATE(1, 32, 1000);
  const std::string prefix = "score/";
  int compared = 0;
  for (const auto& entry : file.tensors) {
    if (!entry.first.starts_with(prefix)) {
      continue;
    }
    INFO(entry.first);
    const std::size_t slash = entry.first.rfind('/');
    const std::string data = entry.first.substr(prefix.size(), slash - prefix.size());
    const double score = score_in_batches(*choose<Metric>(entry.first.substr(slash + 1)).make(),
                                          rows_of(file.tensors.at("outputs/" + data)),
                                          rows_of(file.tensors.at("targets/" + data)), batch);
    CHECK(score == Approx(entry.second.values[0]).epsilon(1e-6));
    ++compared;
  }
  CHECK(compared > 50);
}
