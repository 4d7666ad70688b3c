#include "sweep/board.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

namespace netkiln {

static_assert(sizeof(TrialBoard::Header) % alignof(TrialBoard::Slot) == 0);

// A new file is all zeros, which is how the header and the slots start.
TrialBoard::TrialBoard(std::size_t slots) : file_(memfd_create("netkiln-sweep", 0)) {
  if (!file_ ||
      ftruncate(descriptor(), static_cast<off_t>(sizeof(Header) + slots * sizeof(Slot))) != 0) {
    throw std::runtime_error(failure_text("make", "the sweep's shared memory"));
  }
  map();
}

TrialBoard::TrialBoard(Descriptor inherited) : file_(std::move(inherited)) { map(); }

TrialBoard::~TrialBoard() { munmap(bytes_.data(), bytes_.size()); }

void TrialBoard::map() {
  const auto size = static_cast<std::size_t>(lseek(descriptor(), 0, SEEK_END));
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor(), 0);
  if (start == MAP_FAILED) {
    throw std::runtime_error(failure_text("map", "the sweep's shared memory"));
  }
  bytes_ = {static_cast<std::byte*>(start), size};
}

std::span<TrialBoard::Slot> TrialBoard::slots() const {
  const std::span<std::byte> rest = bytes_.subspan(sizeof(Header));
  return {reinterpret_cast<Slot*>(rest.data()), rest.size() / sizeof(Slot)};
}

}  // namespace netkiln
