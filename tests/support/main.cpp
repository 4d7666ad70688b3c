#if CATCH_MAJOR >= 3
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <cstdlib>

#include "support/scratch.hpp"

int main(int count, char** words) {
  // No test may touch the network, or the user's own cache and list of trusted plugins.
  const netkiln::test::Scratch home;
  setenv("NETKILN_OFFLINE", "1", 1);
  setenv("XDG_CACHE_HOME", (home / "cache").c_str(), 1);
  setenv("XDG_STATE_HOME", (home / "state").c_str(), 1);
  return Catch::Session().run(count, words);
}
