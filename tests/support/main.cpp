#if CATCH_MAJOR >= 3
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using Listener = Catch::EventListenerBase;
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
using Listener = Catch::TestEventListenerBase;
#endif

#include <csignal>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <utility>

#include "support/scratch.hpp"
#include "support/skip.hpp"

namespace {

/// Printed as tally.py reads it.
struct Tally {
  int passed = 0;
  int failed = 0;
  int skipped = 0;
  /// Why the running test was skipped.
  std::string reason;
} tally;

/// Catch2 2 knows nothing of skipping, and would count such a test as passed.
struct TallyListener : Listener {
  using Listener::Listener;

  /// Skipping from within an assertion leaves that one unfinished, which Catch2 calls a failure.
  auto assertionEnded(const Catch::AssertionStats& assertion)
      -> decltype(std::declval<Listener>().assertionEnded(assertion)) override {
    const bool skipping = !tally.reason.empty() && std::uncaught_exceptions() > 0;
    failed = failed || (!assertion.assertionResult.isOk() && !skipping);
    return Listener::assertionEnded(assertion);
  }

  void testCaseEnded(const Catch::TestCaseStats& /*test*/) override {
    const std::string reason = std::exchange(tally.reason, {});
    if (std::exchange(failed, false)) {
      ++tally.failed;
    } else if (reason.empty()) {
      ++tally.passed;
    } else {
      ++tally.skipped;
      std::cout << "skipped: " << name << " (" << reason << ")\n";
    }
  }

  void testCaseStarting(const Catch::TestCaseInfo& test) override { name = test.name; }

  std::string name;
  bool failed = false;
};

}  // namespace

CATCH_REGISTER_LISTENER(TallyListener)

void netkiln::test::skip(const std::string& reason) {
  tally.reason = reason;
#if CATCH_MAJOR >= 3
  SKIP(reason);
#endif
  throw Catch::TestFailureException();
}

int main(int count, char** words) {
  constexpr int all_skipped_status = 77;
  // No test may touch the network, or the user's own cache and list of trusted plugins.
  const netkiln::test::Scratch home;
  setenv("NETKILN_OFFLINE", "1", 1);
  setenv("XDG_CACHE_HOME", (home / "cache").c_str(), 1);
  setenv("XDG_STATE_HOME", (home / "state").c_str(), 1);
  // The tests may themselves be run under nohup, or in the background.
  std::signal(SIGHUP, SIG_DFL);
  std::signal(SIGINT, SIG_DFL);
  const int status = Catch::Session().run(count, words);
  if (tally.passed + tally.failed + tally.skipped == 0) {
    return status;
  }
  std::cout << tally.passed << " passed, " << tally.failed << " failed, " << tally.skipped
            << " skipped\n";
  if (tally.failed > 0) {
    return 1;
  }
  return tally.passed > 0 ? 0 : all_skipped_status;
}
