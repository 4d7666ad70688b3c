#pragma once

#include <cstddef>
#include <memory>
#include <netkiln/shape.hpp>
#include <span>
#include <string>
#include <vector>

namespace netkiln {

/// Carries bytes between the processes of a team.
struct Link {
  struct Message {
    int peer;
    std::span<std::byte> bytes;
  };

  virtual ~Link() = default;

  /// Returns once all have gone and come. Those between two processes keep their order.
  virtual void exchange(std::span<const Message> sent, std::span<const Message> received) = 0;
};

/// The processes that train one model. All of them list the same transfers, each with its own copy
/// of the values, and then call `exchange`. Values are only ever copied, never added up, so the
/// network decides no bit.
class Team {
 public:
  /// The process that decides everything and writes the run.
  static constexpr int leader = 0;
  static constexpr int everyone = -1;

  Team(int rank, int size, std::unique_ptr<Link> link)
      : rank_(rank), size_(size), link_(std::move(link)), sent_(size), received_(size) {}

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool leads() const { return rank_ == leader; }

  /// The values must stay as they are until the next `exchange`.
  template <class T>
  void send(int from, int to, std::span<T> values) {
    send_bytes(from, to, std::as_writable_bytes(values));
  }
  template <class T>
  void send_one(int from, int to, T& value) {
    send(from, to, std::span(&value, 1));
  }
  void exchange();

  /// Gives every process the text of each.
  std::vector<std::string> gather(const std::string& own);

  /// By this process, so far.
  Index bytes_sent() const { return bytes_sent_; }
  Index bytes_received() const { return bytes_received_; }

  /// The others are in the middle of work that they cannot leave without this process.
  bool is_at_work = false;

 private:
  /// What goes to one peer, or comes from one. Short stretches share a message.
  struct Parcel {
    std::vector<std::span<std::byte>> long_parts;
    std::vector<std::span<std::byte>> short_parts;
    std::vector<std::byte> packed;

    void add(std::span<std::byte> bytes);
    Index list(int peer, std::vector<Link::Message>& messages);
  };

  void send_bytes(int from, int to, std::span<std::byte> bytes);

  int rank_;
  int size_;
  std::unique_ptr<Link> link_;
  std::vector<Parcel> sent_;
  std::vector<Parcel> received_;
  Index bytes_sent_ = 0;
  Index bytes_received_ = 0;
};

}  // namespace netkiln
