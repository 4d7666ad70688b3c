#include "engine/pace.hpp"

#include "support/catch.hpp"

namespace netkiln::test {
namespace {

/// The share of 5,000 steps that run on several threads.
double shared_part(Pace& pace, int shared_microseconds, int alone_microseconds) {
  constexpr int steps = 5000;
  int shared = 0;
  for (int step = 0; step < steps; ++step) {
    shared += pace.shares() ? 1 : 0;
    pace.record(
        std::chrono::microseconds(pace.shares() ? shared_microseconds : alone_microseconds));
  }
  return static_cast<double>(shared) / steps;
}

TEST_CASE("short steps run the faster way, and follow it when it changes") {
  Pace pace;
  CHECK(shared_part(pace, 40, 60) > 0.98);
  shared_part(pace, 130, 60);
  CHECK(shared_part(pace, 130, 60) < 0.02);
  shared_part(pace, 40, 60);
  CHECK(shared_part(pace, 40, 60) > 0.98);
}

TEST_CASE("long steps are never tried alone") {
  Pace pace;
  CHECK(shared_part(pace, 2000, 4000) == 1);
}

}  // namespace
}  // namespace netkiln::test
