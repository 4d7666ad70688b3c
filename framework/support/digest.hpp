#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace netkiln {

/// A SHA-256 of bytes that arrive in pieces.
class Sha256Digest {
 public:
  Sha256Digest();

  void add(std::string_view bytes);
  /// Of all so far, in lower-case hexadecimal. More may be added afterwards.
  std::string text() const;

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace netkiln
