#include "distributed/mpi_team.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <future>
#include <mutex>
#include <netkiln/error.hpp>
#include <thread>

#include "distributed/open_mpi.hpp"
#include "support/console.hpp"
#include "support/hash.hpp"
#include "support/threads.hpp"

namespace netkiln {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string text_in_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

long count_in_variable(const char* name) {
  return std::strtol(text_in_variable(name).c_str(), nullptr, 10);
}

/// MPI waits for ever for a node that is gone. So each process tells the next one every second that
/// it is there, and ends the job if the one before it falls silent.
class MpiLink : public Link {
 public:
  MpiLink(int rank, int size) : before_((rank + size - 1) % size), after_((rank + 1) % size) {
    listen();
    watcher_ = std::thread([this] {
      std::unique_lock lock(mutex_);
      while (!wake_.wait_for(lock, beat / 4, [this] { return is_closing_; })) {
        keep_watch();
      }
    });
  }

  ~MpiLink() override {
    {
      const std::lock_guard lock(mutex_);
      is_closing_ = true;
    }
    wake_.notify_one();
    watcher_.join();
    tell(leaving);
    while (!has_left_) {
      keep_watch();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    mpi_.finalize();
  }

  void exchange(std::span<const Message> sent, std::span<const Message> received) override {
    // MPI counts in an int.
    constexpr std::size_t longest = 1 << 30;
    const std::lock_guard lock(mutex_);
    std::vector<OpenMpi::Handle> requests;
    const auto start = [&](std::span<const Message> messages, auto call) {
      for (const auto& [peer, bytes] : messages) {
        for (std::size_t first = 0; first < bytes.size(); first += longest) {
          call(&bytes[first], static_cast<int>(std::min(longest, bytes.size() - first)), mpi_.byte,
               peer, values_tag, mpi_.world, &requests.emplace_back());
        }
      }
    };
    start(received, mpi_.irecv);
    start(sent, mpi_.isend);
    while (!are_done(requests)) {
      if (Clock::now() >= next_beat_) {
        keep_watch();
      }
      std::this_thread::yield();
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::milliseconds beat{1000};
  static constexpr int most_silent_beats = 20;
  static constexpr int values_tag = 0;
  static constexpr int watch_tag = 1;
  static constexpr char present = 1;
  static constexpr char leaving = 2;

  bool are_done(std::span<OpenMpi::Handle> requests) const {
    int done = 0;
    mpi_.testall(static_cast<int>(requests.size()), requests.data(), &done, nullptr);
    return done != 0;
  }

  void listen() { mpi_.irecv(&heard_, 1, mpi_.byte, before_, watch_tag, mpi_.world, &hearing_); }

  void tell(const char& word) const {
    OpenMpi::Handle request = nullptr;
    mpi_.isend(&word, 1, mpi_.byte, after_, watch_tag, mpi_.world, &request);
    mpi_.request_free(&request);
  }

  /// Silence is counted in this process's own beats, so a job that was suspended goes on.
  void keep_watch() {
    while (!has_left_ && are_done({&hearing_, 1})) {
      silent_beats_ = 0;
      has_left_ = heard_ == leaving;
      if (!has_left_) {
        listen();
      }
    }
    if (Clock::now() < next_beat_) {
      return;
    }
    next_beat_ = Clock::now() + beat;
    if (!is_closing_) {
      tell(present);
    }
    if (!has_left_ && ++silent_beats_ > most_silent_beats) {
      abort_mpi_team(fmt::format("error: process {} has not answered for {} seconds", before_,
                                 most_silent_beats));
    }
  }

  const OpenMpi& mpi_ = OpenMpi::library();
  int before_;
  int after_;
  /// Guards every call of MPI, and all that follows here.
  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_closing_ = false;
  char heard_ = 0;
  OpenMpi::Handle hearing_ = nullptr;
  bool has_left_ = false;
  int silent_beats_ = 0;
  Clock::time_point next_beat_ = Clock::now();
  std::thread watcher_;
};

/// Processes that the launcher has not bound to cores of their own divide those that they share.
void share_cores_within(Team& team) {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  const std::string own =
      host_name() + std::string(reinterpret_cast<const char*>(&cores), sizeof cores);
  share_cores(static_cast<int>(std::ranges::count(team.gather(own), own)));
}

constexpr const char* alone_remedy =
    "add --alone to train in this process; for one model on all tasks, have the launcher start "
    "netkiln itself, as in 'srun --mpi=pmix netkiln run FILE'";

/// Only the first task of `srun --pty` has the terminal, and only a shell that is typed at gives a
/// command a process group of its own.
bool is_typed_in_one_task() {
  const pid_t session = std::max(tcgetsid(STDIN_FILENO), tcgetsid(STDERR_FILENO));
  return std::getenv("SLURM_PTY_PORT") != nullptr && session > 0 && session != getpgrp();
}

/// A task can start MPI once, and a second try aborts the job with no word of why. So the first
/// leaves a mark in the launcher's own folder, which goes when the launcher ends.
void require_first_join() {
  const std::string folder = text_in_variable("PMIX_SERVER_TMPDIR");
  const std::string task =
      sha256(text_in_variable("PMIX_SERVER_URI2") + ' ' + text_in_variable("PMIX_NAMESPACE") + ' ' +
             text_in_variable("PMIX_RANK"));
  if (!folder.empty() && mknod((folder + "/netkiln-" + task).c_str(), S_IFREG | 0600, 0) != 0 &&
      errno == EEXIST) {
    throw InputError(
        "this task has trained with the others before, and MPI can be started only once in it",
        "give each run an mpirun or srun of its own, or add --alone to train in this process");
  }
}

/// MPI would wait for ever for a task that never starts it, and nothing can call that wait off.
void start_mpi(const OpenMpi& mpi, long tasks, int seconds) {
  std::promise<void> started;
  const std::jthread watcher([tasks, seconds, start = started.get_future()] {
    if (start.wait_for(std::chrono::seconds(seconds)) == std::future_status::timeout) {
      constexpr int bad_input = 2;
      print_above_bar(
          fmt::format("error: not all of the launcher's {} tasks have started netkiln "
                      "within {} s\n  {}; if they are only slow, raise --join-timeout",
                      tasks, seconds, alone_remedy));
      std::_Exit(bad_input);
    }
  });
  int provided = 0;
  mpi.init_thread(nullptr, nullptr, OpenMpi::thread_serialized, &provided);
  started.set_value();
}

}  // namespace

std::unique_ptr<Team> join_mpi_team(const Joining& joining) {
  if (joining.alone) {
    return nullptr;
  }
  const long tasks = count_in_variable("SLURM_STEP_NUM_TASKS");
  const long launched = count_in_variable("OMPI_COMM_WORLD_SIZE");
  if (launched == 1 || (launched == 0 && (tasks < 2 || std::getenv("PMIX_RANK") == nullptr))) {
    if (const long others = std::max(tasks, count_in_variable("PMI_SIZE"));
        launched == 0 && others > 1) {
      note(fmt::format(
          "each of the {} tasks trains alone; for one model, use srun --mpi=pmix or Open MPI's "
          "mpirun",
          others));
    }
    return nullptr;
  }
  const long expected = launched > 0 ? launched : tasks;
  if (launched == 0 && is_typed_in_one_task()) {
    throw InputError(fmt::format("this shell is only one of the launcher's {} tasks, and the "
                                 "others will not start netkiln",
                                 expected),
                     alone_remedy);
  }
  const OpenMpi& mpi = OpenMpi::library();
  require_first_join();
  start_mpi(mpi, expected, joining.seconds.value_or(20));
  int rank = 0;
  int size = 0;
  mpi.comm_rank(mpi.world, &rank);
  mpi.comm_size(mpi.world, &size);
  if (size < expected) {
    mpi.finalize();
    throw InputError(
        fmt::format("the launcher has started {} tasks, but Open MPI joins only {} of them",
                    expected, size),
        "use the mpirun of the Open MPI that is loaded, or a version of PMIx that it shares with "
        "Slurm ('srun --mpi=list'); or add --alone for a run in each task");
  }
  auto team = std::make_unique<Team>(rank, size, std::make_unique<MpiLink>(rank, size));
  share_cores_within(*team);
  return team;
}

void warn_of_copies_under_mpi() {
  if (const long count = count_in_variable("OMPI_COMM_WORLD_SIZE");
      count > 1 && count_in_variable("OMPI_COMM_WORLD_RANK") == 0) {
    warn(fmt::format("only run and resume share their work under MPI, so this is done {} times",
                     count));
  }
}

void abort_mpi_team(const std::string& message) {
  print_above_bar(message +
                  "\n  all processes stop; 'netkiln resume' goes on from the last checkpoint");
  const OpenMpi& mpi = OpenMpi::library();
  mpi.abort(mpi.world, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

std::string describe_process(int rank) {
  return fmt::format("process {} on {}", rank, host_name());
}

}  // namespace netkiln
