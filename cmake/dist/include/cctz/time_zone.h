#pragma once

// conda-forge has no CCTZ of its own, but Abseil, which Protocol Buffers brings, holds all of it.
#include <absl/time/internal/cctz/include/cctz/time_zone.h>

namespace cctz = absl::time_internal::cctz;
