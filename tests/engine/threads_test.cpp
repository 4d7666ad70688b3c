#include "support/threads.hpp"

#include <atomic>

#include "engine/stages.hpp"
#include "support/catch.hpp"
#include "support/machine.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;

TEST_CASE("a container's quota is the tightest of its group and those above") {
  const Scratch root;
  CHECK_FALSE(container_limits(root.path()).cores);
  SECTION("version 2") {
    root.write("proc/self/cgroup", "0::/jobs/mine\n");
    root.write("sys/fs/cgroup/jobs/cpu.max", "200000 100000\n");
    root.write("sys/fs/cgroup/jobs/memory.max", "max\n");
    root.write("sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
    root.write("sys/fs/cgroup/jobs/mine/memory.max", "4096\n");
  }
  SECTION("version 2, where the memory is throttled before its limit") {
    root.write("proc/self/cgroup", "0::/mine\n");
    root.write("sys/fs/cgroup/mine/cpu.max", "200000 100000\n");
    root.write("sys/fs/cgroup/mine/memory.max", "8192\n");
    root.write("sys/fs/cgroup/mine/memory.high", "4096\n");
  }
  SECTION("version 1") {
    root.write("proc/self/cgroup", "4:memory:/\n3:cpu,cpuacct:/mine\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/mine/cpu.cfs_quota_us", "100000\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/mine/cpu.cfs_period_us", "50000\n");
    root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n");
  }
  CHECK(container_limits(root.path()).cores == 2);
  CHECK(container_limits(root.path()).memory_bytes == 4096);
  CHECK(available_threads(64, container_limits(root.path())) == 2);
}

TEST_CASE("each stage finishes before the next, and every thread is in the same arithmetic") {
  const Arithmetic arithmetic = GENERATE(Arithmetic::native, Arithmetic::portable);
  const int workers = GENERATE(1, 2, 3, 8);
  use_threads(workers);
  std::atomic<int> first = 0;
  std::atomic<int> right = 0;
  int total = 0;
  StageRunner runner(
      {{11, [&](int task, int /*worker*/) { first += task; }, [&] { total = first.exchange(0); }},
       {5,
        [&](int /*task*/, int /*worker*/) {
          const volatile float tiny = 1e-30F;
          const volatile float product = tiny * 1e-10F;
          right += total == 55 && kernels::arithmetic() == arithmetic &&
                           (product == 0) == (arithmetic == Arithmetic::native)
                       ? 1
                       : 0;
        }}},
      workers, arithmetic);
  for (int round = 0; round < 200; ++round) {
    total = 0;
    runner.run();
  }
  CHECK(right == 1000);
  use_threads(available_threads());
}

TEST_CASE("an exception in a task ends the run and reaches the caller") {
  use_threads(3);
  bool went_on = false;
  StageRunner runner({{6,
                       [](int task, int /*worker*/) {
                         if (task == 4) {
                           throw std::runtime_error("task 4");
                         }
                       }},
                      {1, [&](int /*task*/, int /*worker*/) { went_on = true; }}},
                     3, Arithmetic::native);
  CHECK_THROWS_WITH(runner.run(), "task 4");
  CHECK_FALSE(went_on);
  use_threads(available_threads());
}
