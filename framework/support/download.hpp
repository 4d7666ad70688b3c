#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace netkiln {

/// What to ask an HTTP or HTTPS server for.
struct WebRequest {
  std::string address;
  /// Sent to the address's own scheme, host and port, and never on to another.
  std::string bearer_token = {};
};

struct WebHeaders {
  long status = 0;
  /// By their names in lower case.
  std::map<std::string, std::string> fields = {};

  /// Empty if there is none.
  std::string operator[](const std::string& name) const;
};

/// Whether NETKILN_OFFLINE forbids all downloads.
bool is_offline();

/// The answer to HEAD. It follows redirects within the server, and keeps their fields too.
/// Throws std::runtime_error if there is no answer.
WebHeaders ask_headers(const WebRequest& request);

/// Passes the body to `take` in pieces, with a progress bar. A transfer that is cut goes on where
/// it was, if the server can. Throws std::runtime_error.
void download(const WebRequest& request, const std::string& label, std::size_t most_bytes,
              const std::function<void(std::string_view)>& take);
/// The whole body.
std::string download(const WebRequest& request, const std::string& label, std::size_t most_bytes);

}  // namespace netkiln
