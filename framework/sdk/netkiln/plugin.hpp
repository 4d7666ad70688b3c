#pragma once

// A loop that stays scalar is still right.
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

// The one header that a user's plugin includes. The build writes sdk.hpp.
#include <netkiln/sdk.hpp>

#if defined(_LIBCPP_VERSION)
#define NETKILN_STANDARD_LIBRARY "libc++"
#elif defined(_GLIBCXX_DEBUG)
#define NETKILN_STANDARD_LIBRARY "libstdc++ in debug mode"
#elif !_GLIBCXX_USE_CXX11_ABI
#define NETKILN_STANDARD_LIBRARY "libstdc++ with its old strings"
#else
#define NETKILN_STANDARD_LIBRARY "libstdc++"
#endif

/// netkiln looks for this text in a library's bytes, and so refuses one that does not match before
/// any of its code has run.
#define NETKILN_ABI_MARK "netkiln plugin ABI: "
#define NETKILN_ABI "SDK " NETKILN_SDK_HASH " on " NETKILN_STANDARD_LIBRARY

namespace netkiln {

/// What a plugin's entry point, `netkiln_plugin`, returns.
struct PluginRecord {
  const char* abi;
  void (*add_components)(Registry&);
};

}  // namespace netkiln

/// Begins the function that adds a plugin's components to `registry`.
#define NETKILN_PLUGIN(registry)                                                              \
  static void netkiln_add_components(::netkiln::Registry&);                                   \
  extern "C" [[gnu::visibility("default")]] const ::netkiln::PluginRecord* netkiln_plugin() { \
    static const ::netkiln::PluginRecord record{NETKILN_ABI_MARK NETKILN_ABI,                 \
                                                netkiln_add_components};                      \
    return &record;                                                                           \
  }                                                                                           \
  static void netkiln_add_components([[maybe_unused]] ::netkiln::Registry&(registry))
