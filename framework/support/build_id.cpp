#include "support/build_id.hpp"

#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

namespace netkiln {
namespace {

std::string build_id_in(std::string_view notes) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  std::string text;
  for (ElfW(Nhdr) note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    notes.remove_prefix(std::min(notes.size(), sizeof note + padded(note.n_namesz)));
    if (note.n_type == NT_GNU_BUILD_ID) {
      for (const unsigned char byte : notes.substr(0, note.n_descsz)) {
        text += fmt::format("{:02x}", byte);
      }
    }
    notes.remove_prefix(std::min(notes.size(), padded(note.n_descsz)));
  }
  return text;
}

}  // namespace

std::string build_id() {
  std::string id;
  const auto read_if_ours = [](dl_phdr_info* file, std::size_t /*size*/, void* found) {
    const std::span segments(file->dlpi_phdr, file->dlpi_phnum);
    const auto holds_this_code = [file](const auto& segment) {
      const auto code = reinterpret_cast<std::uintptr_t>(&build_id_in);
      return code - (file->dlpi_addr + segment.p_vaddr) < segment.p_memsz;
    };
    if (std::ranges::none_of(segments, holds_this_code)) {
      return 0;
    }
    for (const auto& segment : segments) {
      if (segment.p_type == PT_NOTE) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
        const auto* start = reinterpret_cast<const char*>(file->dlpi_addr + segment.p_vaddr);
        *static_cast<std::string*>(found) += build_id_in({start, segment.p_memsz});
      }
    }
    return 1;
  };
  dl_iterate_phdr(read_if_ours, &id);
  return id;
}

}  // namespace netkiln
