#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <netkiln/host.hpp>
#include <thread>

#include "library/host_call.hpp"
#include "library/opened.hpp"
#include "loader/workshop.hpp"
#include "support/interrupts.hpp"
#include "support/threads.hpp"

namespace netkiln::test {
namespace {

const GivenNumbers two_sizes{3.3, 1.7};
const GivenNumbers two_prices{901.1, 950.7};
const GivenColumns two_wide_rows{given("size", two_sizes), given("price", two_prices)};

std::vector<void (*)(int)> signal_handlers() {
  std::vector<void (*)(int)> handlers;
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  return handlers;
}

std::string private_host(const std::string& arguments) {
  return fmt::format("ln -sfn '{0}/lib' lib && '{0}/bin/test_private_host' lib/libnetkiln.so {1}",
                     build_folder().string(), arguments);
}

TEST_CASE(
    "a caller's thread keeps its floating-point mode and OpenMP count, and answers ignore them") {
  const std::filesystem::path run = made_runs() / "wide";
  const std::string wanted = Opened(run).lines(two_wide_rows, 2);
  const auto handlers = signal_handlers();
  const int threads = GENERATE(1, 3);
  // A new thread has yet to meet oneDNN.
  std::thread([&] {
    omp_set_num_threads(5);
    std::feclearexcept(FE_ALL_EXCEPT);
    std::fesetround(FE_TOWARDZERO);
    const netkiln_options options{.threads = threads};
    netkiln_model* model = netkiln_open(run.c_str(), &options);
    netkiln_answers* answers = netkiln_predict(model, two_wide_rows.data(), 2, 2);
    const int raised = std::fetestexcept(FE_ALL_EXCEPT);
    const int rounding = std::fegetround();
    std::fesetround(FE_TONEAREST);
    const volatile float tiny = 1e-30F;
    const volatile float denormal = tiny * 1e-10F;
    CHECK(denormal > 0);
    CHECK(raised == 0);
    CHECK(rounding == FE_TOWARDZERO);
    CHECK(omp_get_max_threads() == 5);
    const double* numbers = netkiln_numbers(answers, 0);
    CHECK_THAT(wanted, has_text(fmt::format(",{},{}\n", static_cast<float>(numbers[2]),
                                            static_cast<float>(numbers[3]))));
    netkiln_free(answers);
    netkiln_close(model);
  }).join();
  catch_interrupts();
  CHECK(signal_handlers() == handlers);
}

TEST_CASE("each caller has its own messages, threads and interrupt") {
  std::atomic<int> heard = 0;
  Caller caller{.listen =
                    [&heard](Notice notice, const std::string& message) {
                      heard += notice == Notice::warning && message == "doubt" ? 1 : 0;
                    },
                .threads = 3};
  int stop = 0;
  caller.stop = &stop;
  {
    const HostCall call(caller);
    parallel_for(200, [](Index /*task*/) { warn("doubt"); });
    CHECK(caught_interrupt() == 0);
    stop = 1;
    CHECK(thread_count() == 3);
    CHECK(caught_interrupt() == SIGINT);
  }
  warn("doubt");
  CHECK(heard == 200);
  CHECK(thread_count() == available_threads());
  CHECK(caught_interrupt() == 0);
}

TEST_CASE("the child of a fork goes on with its parent's model, and leaves its files alone") {
  succeed(made_runs(), "netkiln pack wide --out wide.tar.gz");
  const Opened opened(made_runs() / "wide.tar.gz", 3);
  const std::string wanted = opened.lines(two_wide_rows, 2);
  std::optional<TemporaryFolder> folder(std::in_place);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool is_same = opened.lines(two_wide_rows, 2) == wanted;
    folder.reset();
    _exit(is_same ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK((folder && exists(folder->path())));
}

TEST_CASE(
    "threads that share a model get the answers that one alone gets, and nothing is printed") {
  const Outcome outcome =
      succeed(made_runs(), "test_busy_host 1 mixed prose && test_busy_host 3 wide pictures");
  CHECK(std::ranges::count(outcome.out, '\n') == 4);
  CHECK(outcome.err.empty());
}

TEST_CASE("a run's plugin loads under RTLD_LOCAL, and only if it is trusted") {
  const Workshop folder;
  folder.must("netkiln run e.yaml --out run && netkiln pack run --out run.tar.gz");
  const float wanted = std::stof(printed(folder, "run --feed input=0.5"));
  const std::string stranger = "export XDG_STATE_HOME=$PWD/state && ";

  const Outcome refused = folder.shell(stranger + private_host("$PWD/run.tar.gz 0 0.5"));
  CHECK(refused.status == 2);
  CHECK_THAT(refused.out, has_text("native code that came with a run"));
  const Outcome trusted = folder.must(stranger + private_host("$PWD/run.tar.gz 1 0.5"));
  CHECK(std::stof(trusted.out) == wanted);
  CHECK((refused.err + trusted.err).empty());

  // A host lives on while a run is replaced by one with other code.
  const Opened before(folder / "run");
  folder.must(stranger +
              "rm -r run && sed -i s/0.5F/0.75F/ bend.hpp && netkiln run e.yaml --out run");
  CHECK(netkiln_open((folder / "run").c_str(), nullptr) == nullptr);
  CHECK_THAT(netkiln_error(), has_text("native code that came with a run"));
  CHECK(std::stof(before.lines({given(nullptr, GivenNumbers{0.5})}, 1)) == wanted);
}

}  // namespace
}  // namespace netkiln::test
