#include "support/hash.hpp"

#include <openssl/evp.h>

#include "support/descriptor.hpp"
#include "support/digest.hpp"
#include "support/file_set.hpp"

namespace netkiln {
namespace {

std::string sha256_of_file(const std::filesystem::path& path) {
  Sha256Digest digest;
  read_pieces(path, [&digest](std::string_view piece) { digest.add(piece); });
  return digest.text();
}

}  // namespace

std::string sha256(std::string_view bytes) {
  Sha256Digest digest;
  digest.add(bytes);
  return digest.text();
}

std::string sha256_of_path(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::is_directory(path, unreadable) ? sha256_of_files(file_set(path))
                                                         : sha256_of_file(path);
}

std::string base64(std::string_view bytes) {
  // The library ends its text with a zero, for which a string has room.
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

}  // namespace netkiln
