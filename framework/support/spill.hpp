#pragma once

#include <cstddef>
#include <new>
#include <string>

// Whatever grows with the rows of a dataset is one long array: its cells, the lists of each split,
// the hashes that find copies, a metric's tally. Once half of the memory is taken, the program puts
// each further one in a nameless file, of which the system keeps in memory only what fits. So one
// code serves data of any size, users' dataset plugins too, and gives the same bytes.

namespace netkiln {

/// Smaller arrays always stay in memory.
inline constexpr std::size_t least_spilled_bytes = 4 << 20;

/// Neither the memory nor the disk has room.
struct NoRoom : std::bad_alloc {
  std::string message;

  explicit NoRoom(std::string text) : message(std::move(text)) {}
  const char* what() const noexcept override { return message.c_str(); }
};

/// For the start of a program whose `operator new` calls the two functions below.
void allow_spilling();
/// What data may take: the memory, and if it can spill the free disk.
double room_for_data();

/// Null if so many bytes should come from the heap. Throws NoRoom.
void* spill(std::size_t bytes);
/// False if it did not come from `spill`.
bool release_spilled(void* start) noexcept;

}  // namespace netkiln
