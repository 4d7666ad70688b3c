#include "support/hash.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <array>
#include <memory>

#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

class Sha256Digest {
 public:
  Sha256Digest() { require(EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr)); }

  void add(std::string_view bytes) {
    require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
  }

  std::string finish() {
    std::array<unsigned char, 32> digest{};
    require(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
    std::string text;
    for (const unsigned byte : digest) {
      text += fmt::format("{:02x}", byte);
    }
    return text;
  }

 private:
  static void require(int result) {
    if (result != 1) {
      throw std::runtime_error("OpenSSL cannot compute a SHA-256");
    }
  }

  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

std::string sha256_of_file(const std::filesystem::path& path) {
  Sha256Digest digest;
  read_pieces(path, [&digest](std::string_view piece) { digest.add(piece); });
  return digest.finish();
}

}  // namespace

std::string sha256(std::string_view bytes) {
  Sha256Digest digest;
  digest.add(bytes);
  return digest.finish();
}

std::string sha256_of_path(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (!std::filesystem::is_directory(path, unreadable)) {
    return sha256_of_file(path);
  }
  Sha256Digest digest;
  for (const std::filesystem::path& name : visible_files(path)) {
    digest.add(sha256_of_file(path / name) + "  " + name.string() + '\0');
  }
  return digest.finish();
}

}  // namespace netkiln
