#include "formats/download.hpp"

#include <curl/curl.h>

#include <array>
#include <netkiln/host.hpp>
#include <optional>
#include <stdexcept>

namespace netkiln {
namespace {

struct Transfer {
  std::string label;
  std::size_t most_bytes;
  std::unique_ptr<CURL, void (*)(CURL*)> curl{curl_easy_init(), curl_easy_cleanup};
  std::string body = {};
  std::optional<ProgressBar> bar = {};
};

std::size_t receive_bytes(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
  Transfer& transfer = *static_cast<Transfer*>(context);
  if (transfer.body.size() + count > transfer.most_bytes) {
    return 0;
  }
  transfer.body.append(bytes, count);
  curl_off_t total = 0;
  curl_easy_getinfo(transfer.curl.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
  if (!transfer.bar && total > 0) {
    transfer.bar.emplace(transfer.label, total, "bytes");
  }
  if (transfer.bar) {
    transfer.bar->set(std::ssize(transfer.body));
  }
  return count;
}

}  // namespace

std::string download(const std::string& address, const std::string& label, std::size_t most_bytes) {
  constexpr long patience_seconds = 30;
  std::array<char, CURL_ERROR_SIZE> cause{};
  Transfer transfer{label, most_bytes};
  CURL* curl = transfer.curl.get();
  curl_easy_setopt(curl, CURLOPT_URL, address.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 5L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, patience_seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, patience_seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 100L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive_bytes);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  const CURLcode status = curl_easy_perform(curl);
  if (status != CURLE_OK) {
    throw std::runtime_error(status == CURLE_WRITE_ERROR ? "the file is too large" : cause.data());
  }
  return std::move(transfer.body);
}

}  // namespace netkiln
