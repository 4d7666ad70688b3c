#pragma once

#include <fmt/format.h>

#include <string>

namespace netkiln::test {

/// A command line on which netkiln meets a fault at its `call`th write, sync or rename.
/// faults/preload.cpp lists the faults.
template <class Fault>
std::string faulty(const Fault& fault, int call, const std::string& arguments, unsigned delay = 0) {
  return fmt::format(
      "ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 LD_PRELOAD='{}' FAULT={} FAULT_AT={} "
      "FAULT_DELAY={} netkiln {}",
      FAULT_LIBRARY, fault, call, delay, arguments);
}

/// For speed: no fault, and no waiting for the disk.
inline std::string unsynced(const std::string& arguments) {
  return faulty("once", 1'000'000, arguments);
}

}  // namespace netkiln::test
