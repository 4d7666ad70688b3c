#include "support/digest.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>
#include <stdexcept>

namespace netkiln {
namespace {

void require_openssl(int result) {
  if (result != 1) {
    throw std::runtime_error("OpenSSL cannot compute a SHA-256");
  }
}

}  // namespace

Sha256Digest::Sha256Digest() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  require_openssl(EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr));
}

void Sha256Digest::add(std::string_view bytes) {
  require_openssl(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
}

std::string Sha256Digest::text() const {
  const Sha256Digest copy;
  std::array<unsigned char, 32> digest{};
  require_openssl(EVP_MD_CTX_copy_ex(copy.context_.get(), context_.get()));
  require_openssl(EVP_DigestFinal_ex(copy.context_.get(), digest.data(), nullptr));
  std::string text;
  for (const unsigned byte : digest) {
    text += fmt::format("{:02x}", byte);
  }
  return text;
}

}  // namespace netkiln
