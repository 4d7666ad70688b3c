#include "weights/hub_client.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <array>
#include <cstdlib>
#include <netkiln/error.hpp>
#include <sstream>
#include <stdexcept>

#include "support/descriptor.hpp"
#include "support/digest.hpp"
#include "support/download.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "weights/hub_names.hpp"

namespace netkiln {
namespace {

std::filesystem::path folder_in_variable(const char* variable, const std::filesystem::path& usual) {
  const std::string given = environment_text(variable);
  if (given.starts_with("~/")) {
    return environment_text("HOME") + given.substr(1);
  }
  return given.empty() ? usual : std::filesystem::absolute(given);
}

std::filesystem::path hub_home() {
  return folder_in_variable("HF_HOME", cache_folder().parent_path() / "huggingface");
}

/// HF_TOKEN, or what `hf auth login` has left.
std::string hub_token() {
  std::string text = environment_text("HF_TOKEN");
  const auto file = folder_in_variable("HF_TOKEN_PATH", hub_home() / "token");
  if (std::error_code absent; text.empty() && std::filesystem::is_regular_file(file, absent)) {
    text = read_file(file);
  }
  std::string token;
  std::istringstream(text) >> token;
  return token;
}

std::string percent_encoded(const std::string& text, std::string_view kept) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if ((byte < 128 && std::isalnum(byte) != 0) || kept.find(letter) != std::string_view::npos) {
      encoded += letter;
    } else {
      encoded += fmt::format("%{:02X}", byte);
    }
  }
  return encoded;
}

WebRequest hub_request(const HubFile& file) {
  std::string endpoint = environment_text("HF_ENDPOINT");
  endpoint.erase(endpoint.find_last_not_of('/') + 1);
  return {fmt::format("{}/{}/resolve/{}/{}", endpoint.empty() ? "https://huggingface.co" : endpoint,
                      file.model, percent_encoded(file.revision, "-._"),
                      percent_encoded(file.name, "-._/")),
          hub_token()};
}

std::string git_hash(std::string_view bytes) {
  const std::string object = fmt::format("blob {}{}{}", bytes.size(), '\0', bytes);
  std::array<unsigned char, sha1_digits / 2> digest{};
  EVP_Digest(object.data(), object.size(), digest.data(), nullptr, EVP_sha1(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

void refuse_by_status(const HubFile& file, const WebHeaders& headers) {
  const std::string code = headers["x-error-code"];
  if (code == "RevisionNotFound") {
    throw InputError(fmt::format("{} has no revision '{}' on the hub", file.model, file.revision),
                     "give a branch, a tag or all 40 digits of a commit");
  }
  if (code == "GatedRepo") {
    throw InputError(fmt::format("{} is given only to those who accept its terms", file.model),
                     "accept them on the model's page, and set HF_TOKEN to your token");
  }
  if (code == "RepoNotFound" || headers.status == 401 || headers.status == 403) {
    throw InputError(
        fmt::format("there is no folder '{}', and the hub has no such model, or does not give it "
                    "out (HTTP {})",
                    file.model, headers.status),
        "check the name; for a private model, set HF_TOKEN");
  }
  if (headers.status >= 400 && headers.status != 404) {
    throw std::runtime_error(fmt::format("it answers with HTTP {}", headers.status));
  }
}

}  // namespace

std::filesystem::path hub_cache_folder() {
  return folder_in_variable("HF_HUB_CACHE",
                            folder_in_variable("HUGGINGFACE_HUB_CACHE", hub_home() / "hub"));
}

std::string hub_offline_variable() {
  for (const char* variable : {"NETKILN_OFFLINE", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}) {
    if (is_switched_on(variable)) {
      return variable;
    }
  }
  return {};
}

HubFile::Facts HubFile::ask() const {
  const WebHeaders headers = ask_headers(hub_request(*this));
  refuse_by_status(*this, headers);
  Facts facts{.exists = headers.status != 404, .commit = headers["x-repo-commit"]};
  if (!facts.exists && headers["x-error-code"] != "EntryNotFound") {
    return {};
  }
  if (!is_hexadecimal(facts.commit, sha1_digits) ||
      (is_hexadecimal(revision, sha1_digits) && facts.commit != revision)) {
    throw std::runtime_error("its answer does not name the commit, as a hub's does");
  }
  if (facts.exists) {
    const std::string tag = headers[headers["x-linked-etag"].empty() ? "etag" : "x-linked-etag"];
    facts.hash = tag.substr(tag.starts_with("W/") ? 2 : 0);
    std::erase(facts.hash, '"');
    if (!is_hexadecimal(facts.hash, sha1_digits) && !is_hexadecimal(facts.hash, sha256_digits)) {
      throw std::runtime_error("its answer has no hash by which to check the file");
    }
    const bool is_here = headers.status == 200 && headers["x-linked-size"].empty();
    facts.bytes =
        std::strtod(headers[is_here ? "content-length" : "x-linked-size"].c_str(), nullptr);
    facts.bytes = facts.bytes > 0 && facts.bytes < 1e15 ? facts.bytes : 0;
  }
  return facts;
}

void HubFile::download_to(const std::filesystem::path& path, const Facts& facts) const {
  constexpr std::size_t most_in_git = std::size_t{1} << 28;
  constexpr std::size_t most_of_unknown_size = std::size_t{1} << 37;
  replace_file(path, [&](OutputFile& output) {
    std::string hash;
    if (facts.hash.size() == sha1_digits) {
      const std::string bytes = download(hub_request(*this), name, most_in_git);
      output.write(bytes);
      hash = git_hash(bytes);
    } else {
      Sha256Digest digest;
      download(hub_request(*this), name,
               facts.bytes > 0 ? static_cast<std::size_t>(facts.bytes) : most_of_unknown_size,
               [&](std::string_view piece) {
                 output.write(piece);
                 digest.add(piece);
               });
      hash = digest.text();
    }
    if (hash != facts.hash) {
      throw std::runtime_error(
          fmt::format("what came has the hash {}, where the hub gives {}", hash, facts.hash));
    }
  });
}

}  // namespace netkiln
