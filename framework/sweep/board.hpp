#pragma once

#include <array>
#include <atomic>
#include <netkiln/shape.hpp>
#include <span>

#include "support/descriptor.hpp"

namespace netkiln {

/// Memory that a sweep shares with its worker processes: they take trials from it and show their
/// progress in it, and what a worker was doing can still be read after it has crashed.
class TrialBoard {
 public:
  struct Header {
    int owner = 0;
    int workers = 0;
    int cores = 0;
    std::atomic<bool> stop = false;
  };

  struct Slot {
    std::array<char, 256> name{};
    /// The rung at which it pauses, or 0.
    Index until = 0;
    /// The id of the process that took it, or 0.
    std::atomic<int> worker = 0;
    std::atomic<Index> step = 0;
    std::atomic<bool> ended = false;
  };

  /// A new board, which child processes inherit.
  explicit TrialBoard(std::size_t slots);
  /// The board that this process inherited.
  explicit TrialBoard(Descriptor inherited);
  TrialBoard(const TrialBoard&) = delete;
  TrialBoard& operator=(const TrialBoard&) = delete;
  ~TrialBoard();

  int descriptor() const { return file_.number(); }
  Header& header() const { return *reinterpret_cast<Header*>(bytes_.data()); }
  std::span<Slot> slots() const;

 private:
  void map();

  Descriptor file_;
  std::span<std::byte> bytes_;
};

}  // namespace netkiln
