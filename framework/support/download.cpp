#include "support/download.hpp"

#include <curl/curl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <exception>
#include <memory>
#include <netkiln/host.hpp>
#include <optional>
#include <stdexcept>

#include "support/environment.hpp"
#include "support/installation.hpp"
#include "support/interrupts.hpp"

namespace netkiln {
namespace {

constexpr long most_redirects = 5;

/// Empty leaves it to the system's libcurl. A bundled one does not know where this system keeps its
/// certificates, and the system may have none.
std::string trusted_certificates() {
  if (std::string chosen = environment_text("SSL_CERT_FILE"); !chosen.empty()) {
    return chosen;
  }
  std::string bundled = bundled_file("cacert.pem");
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (!bundled.empty() && access(file, R_OK) == 0) {
      return file;
    }
  }
  return bundled;
}

class WebConnection {
 public:
  explicit WebConnection(const WebRequest& request) {
    constexpr long patience_seconds = 30;
    set(CURLOPT_URL, request.address.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "netkiln/" NETKILN_VERSION);
    if (const std::string certificates = trusted_certificates(); !certificates.empty()) {
      set(CURLOPT_CAINFO, certificates.c_str());
      set(CURLOPT_CAPATH, nullptr);
    }
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, patience_seconds);
    set(CURLOPT_LOW_SPEED_TIME, patience_seconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 100L);
    set(CURLOPT_ERRORBUFFER, cause_.data());
    if (!request.bearer_token.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, request.bearer_token.c_str());
    }
  }

  CURL* curl() const { return curl_.get(); }
  template <class Setting>
  void set(CURLoption option, Setting value) {
    curl_easy_setopt(curl(), option, value);
  }
  std::runtime_error failure(CURLcode status) const {
    std::string cause = cause_[0] != '\0' ? cause_.data() : curl_easy_strerror(status);
    if (status == CURLE_PEER_FAILED_VERIFICATION || status == CURLE_SSL_CACERT_BADFILE) {
      cause += " (SSL_CERT_FILE can name a file of the certificates to trust)";
    }
    return std::runtime_error(cause);
  }

 private:
  std::array<char, CURL_ERROR_SIZE> cause_{};
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
};

struct Transfer {
  CURL* curl;
  const std::string& label;
  std::size_t most_bytes;
  const std::function<void(std::string_view)>& take;
  std::size_t received = 0;
  std::optional<ProgressBar> bar = {};
  /// It must not pass through libcurl.
  std::exception_ptr error = {};

  void receive(std::string_view bytes) {
    stop_if_caller_asks();
    if (received + bytes.size() > most_bytes) {
      throw std::runtime_error("the file is too large");
    }
    take(bytes);
    received += bytes.size();
    curl_off_t total = 0;
    curl_easy_getinfo(curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
    if (!bar && total > 0) {
      bar.emplace(label, total, "bytes");
    }
    if (bar) {
      bar->set(static_cast<Index>(received));
    }
  }
};

std::size_t receive_bytes(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
  Transfer& transfer = *static_cast<Transfer*>(context);
  try {
    transfer.receive({bytes, count});
    return count;
  } catch (...) {
    transfer.error = std::current_exception();
    return 0;
  }
}

/// "https://host:port/".
std::string web_origin(const std::string& address) {
  const std::string whole = address + '/';
  return whole.substr(0, whole.find('/', whole.find("://") + 3) + 1);
}

}  // namespace

std::string WebHeaders::operator[](const std::string& name) const {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

bool is_offline() { return is_switched_on("NETKILN_OFFLINE"); }

WebHeaders ask_headers(const WebRequest& request) {
  WebConnection connection(request);
  connection.set(CURLOPT_NOBODY, 1L);
  WebHeaders headers;
  for (long hop = 0; hop <= most_redirects; ++hop) {
    if (const CURLcode status = curl_easy_perform(connection.curl()); status != CURLE_OK) {
      throw connection.failure(status);
    }
    curl_easy_getinfo(connection.curl(), CURLINFO_RESPONSE_CODE, &headers.status);
    curl_header* field = nullptr;
    while ((field = curl_easy_nextheader(connection.curl(), CURLH_HEADER, -1, field)) != nullptr) {
      std::string name = field->name;
      std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
      headers.fields[name] = field->value;
    }
    const char* location = nullptr;
    curl_easy_getinfo(connection.curl(), CURLINFO_REDIRECT_URL, &location);
    if (location == nullptr || web_origin(location) != web_origin(request.address)) {
      return headers;
    }
    connection.set(CURLOPT_URL, location);
  }
  throw std::runtime_error("it redirects too often");
}

void download(const WebRequest& request, const std::string& label, std::size_t most_bytes,
              const std::function<void(std::string_view)>& take) {
  constexpr int most_attempts = 6;
  WebConnection connection(request);
  Transfer transfer{connection.curl(), label, most_bytes, take};
  connection.set(CURLOPT_FOLLOWLOCATION, 1L);
  connection.set(CURLOPT_MAXREDIRS, most_redirects);
  connection.set(CURLOPT_FAILONERROR, 1L);
  connection.set(CURLOPT_WRITEFUNCTION, receive_bytes);
  connection.set(CURLOPT_WRITEDATA, &transfer);
  for (int attempt = 1;; ++attempt) {
    const std::size_t before = transfer.received;
    connection.set(CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(before));
    const CURLcode status = curl_easy_perform(connection.curl());
    if (transfer.error) {
      std::rethrow_exception(transfer.error);
    }
    if (status == CURLE_OK) {
      return;
    }
    if (status == CURLE_RANGE_ERROR) {
      throw std::runtime_error("the transfer was cut, and the server cannot go on with it");
    }
    if (transfer.received == before || attempt == most_attempts) {
      throw connection.failure(status);
    }
  }
}

std::string download(const WebRequest& request, const std::string& label, std::size_t most_bytes) {
  std::string body;
  download(request, label, most_bytes, [&body](std::string_view piece) { body += piece; });
  return body;
}

}  // namespace netkiln
