#include "support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "support/descriptor.hpp"

namespace netkiln {
namespace {

/// Our ends, or the child's, of its standard input, output and error.
using Streams = std::array<Descriptor, 3>;

/// Input is a socket, since sending to one that the child has closed need not raise SIGPIPE.
void connect_streams(Streams& ours, Streams& theirs, const std::string& program) {
  for (int stream = 0; stream < 3; ++stream) {
    std::array<int, 2> ends{};
    if ((stream == STDIN_FILENO ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                                : pipe2(ends.data(), O_CLOEXEC)) != 0) {
      throw std::runtime_error(failure_text("start", program));
    }
    ours[stream] = Descriptor(ends[0]);
    theirs[stream] = Descriptor(ends[1]);
  }
}

/// Ends with a null pointer.
std::vector<char*> environment_without(const std::vector<std::string>& withheld) {
  std::vector<char*> variables;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    if (std::ranges::none_of(withheld, [&](auto& start) { return variable.starts_with(start); })) {
      variables.push_back(*each);
    }
  }
  variables.push_back(nullptr);
  return variables;
}

/// Returns the child's id, or -1 with errno set.
pid_t spawn_child(std::vector<std::string> arguments, const Streams& streams,
                  const std::vector<char*>& variables) {
  std::vector<char*> words(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    words[i] = arguments[i].data();
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream) {
    posix_spawn_file_actions_adddup2(&actions, streams[stream].number(), stream);
  }
  pid_t child = -1;
  const int failure =
      posix_spawnp(&child, words[0], &actions, nullptr, words.data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);
  errno = failure;
  return failure == 0 ? child : -1;
}

void send_some(Descriptor& stream, std::string_view& input) {
  const ssize_t count =
      send(stream.number(), input.data(), input.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  input.remove_prefix(count > 0 ? count : 0);
  if (input.empty() || (count < 0 && errno != EINTR && errno != EAGAIN)) {
    stream = Descriptor();
  }
}

void receive_some(Descriptor& stream, std::string& text) {
  std::array<char, 1 << 16> piece;
  const ssize_t count = read(stream.number(), piece.data(), piece.size());
  if (count > 0) {
    text.append(piece.data(), count);
  } else if (count == 0 || errno != EINTR) {
    stream = Descriptor();
  }
}

/// Serves all three streams at once, so that neither side waits for the other.
void exchange_streams(Streams& streams, std::string_view input, ProcessResult& result) {
  while (streams[0] || streams[1] || streams[2]) {
    std::array<pollfd, 3> events{{{streams[0].number(), POLLOUT, 0},
                                  {streams[1].number(), POLLIN, 0},
                                  {streams[2].number(), POLLIN, 0}}};
    poll(events.data(), events.size(), -1);
    if (events[0].revents != 0) {
      send_some(streams[0], input);
    }
    if (events[1].revents != 0) {
      receive_some(streams[1], result.out);
    }
    if (events[2].revents != 0) {
      receive_some(streams[2], result.err);
    }
  }
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& arguments, std::string_view input,
                          const std::function<void(int)>& started,
                          const std::vector<std::string>& withheld) {
  Streams ours;
  Streams theirs;
  connect_streams(ours, theirs, arguments.at(0));
  const pid_t child = spawn_child(arguments, theirs, environment_without(withheld));
  if (child < 0) {
    return {not_found_status, "", failure_text("start", arguments[0])};
  }
  theirs = Streams();
  if (started) {
    started(child);
  }
  ProcessResult result;
  exchange_streams(ours, input, result);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return result;
}

}  // namespace netkiln
