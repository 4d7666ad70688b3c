#include <netkiln/metric.hpp>

#include "support/catch.hpp"
#include "support/components.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

/// Of 50 sentences of 12 tags in no proper order, which arrive three at a time.
double entity_f1_of(const std::vector<std::string>& tags) {
  const Index classes = std::ssize(tags);
  std::vector<float> truth(600);
  std::vector<float> scores(600 * classes);
  for (Index i = 0; i < 600; ++i) {
    const Index tag = (i * i / 7 + i / 3) % classes;
    truth[i] = static_cast<float>(tag);
    scores[i * classes + (tag + (i % 5 == 0 ? i % 11 : 0)) % classes] = 1;
  }
  const auto metric = choose<Metric>("entity_f1").make();
  metric->setup({TargetKind::classes, 1, tags});
  Predictions all{{scores.data(), 600, classes}, {truth.data(), 600, 1}};
  all.positions = 12;
  Metric::Tally tally;
  for (Index first = 0; first < 600; first += 36) {
    metric->add(all.slice(first, std::min<Index>(36, 600 - first)), tally);
  }
  return metric->result(tally);
}

}  // namespace

TEST_CASE("entity_f1 gives what seqeval 1.2.2 does") {
  CHECK(entity_f1_of({"O", "B-a", "I-a", "B-b", "I-b"}) == Approx(0.8004926108374385));
  CHECK(entity_f1_of({"O", "B-a", "I-a", "E-a", "S-a", "B-b", "I-b", "E-b", "S-b"}) ==
        Approx(0.8370136698212408));
}

TEST_CASE("entity_f1 refuses other classes") {
  CHECK_THROWS_WITH(entity_f1_of({"NOUN", "INTJ", "B"}), has_text("not tags of entities"));
}
