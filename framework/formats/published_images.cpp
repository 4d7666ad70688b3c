#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <netkiln/formats.hpp>
#include <netkiln/host.hpp>

#include "formats/array_header.hpp"
#include "formats/parallel_tasks.hpp"
#include "support/cache_parts.hpp"
#include "support/download.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/huge_pages.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::array published_files{"train-images-idx3-ubyte", "train-labels-idx1-ubyte",
                                     "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"};
constexpr Index largest_published_file = Index{1} << 30;

struct VerifiedArray {
  Shape shape;
  LongArray<std::uint8_t> bytes;
};

VerifiedArray read_verified(const std::string& path, const std::string& hash) {
  std::string cause = "it holds other data";
  try {
    FileStream first_look(path);
    VerifiedArray array{read_array_header(first_look).shape};
    const Index header_size = 4 + 4 * array.shape.rank();
    // One byte more, to notice a file that goes on.
    const std::size_t room = header_size + std::min(array.shape.size(), largest_published_file) + 1;
    array.bytes.reserve(room);
    prefer_huge_pages(array.bytes.data(), room);
    array.bytes.resize(room);
    char* text = reinterpret_cast<char*>(array.bytes.data());
    array.bytes.resize(FileStream(path).read(text, std::ssize(array.bytes)));
    if (sha256({text, array.bytes.size()}) == hash) {
      array.bytes.erase(array.bytes.begin(), array.bytes.begin() + header_size);
      return array;
    }
  } catch (const InputError& error) {
    cause = error.diagnostics()[0].message;
  }
  throw file_error(
      path, 0,
      fmt::format("expected a file whose decompressed bytes have the SHA-256 {}, but {}", hash,
                  cause),
      "replace it, or delete it so that it is downloaded again");
}

std::string find_published(const PublishedImages& images, const std::string& file,
                           const DataRequest& request) {
  std::vector<fs::path> folders;
  for (const fs::path folder : request.folders) {
    folders.insert(folders.end(), {folder / images.name, folder});
  }
  if (const fs::path data = environment_text("NETKILN_DATA"); !data.empty()) {
    folders.push_back(data / images.name);
  }
  folders.insert(folders.end(),
                 {images.system_folder, CachePart::downloads().folder() / images.name});
  for (const fs::path& folder : folders) {
    for (const fs::path& path : {folder / (file + ".gz"), folder / file}) {
      if (std::error_code unreadable; fs::exists(path, unreadable)) {
        return fs::absolute(path).lexically_normal();
      }
    }
  }
  return {};
}

bool is_downloaded(const PublishedImages& images, const fs::path& file) {
  std::error_code absent;
  return fs::equivalent(file.parent_path(), CachePart::downloads().folder() / images.name, absent);
}

/// Only a file with the right hash enters the cache.
std::string download_published(const PublishedImages& images, const std::string& file,
                               const std::string& hash) {
  const std::string remedy = fmt::format("put it in $NETKILN_DATA/{}/", images.name);
  if (is_offline()) {
    throw InputError(fmt::format("cannot find {}'s {}, and NETKILN_OFFLINE forbids a download",
                                 images.name, file),
                     remedy + ", or unset NETKILN_OFFLINE");
  }
  const fs::path cached = CachePart::downloads().folder() / images.name / file;
  fs::create_directories(cached.parent_path());
  std::string failures;
  for (const std::string& mirror : images.mirrors) {
    const std::string address =
        fmt::format("{}{}{}", mirror, mirror.ends_with('/') ? "" : "/", file);
    note("downloading " + address);
    try {
      const std::string bytes = download({address}, file, largest_published_file);
      const TemporaryFolder trial;
      write_file(trial.path() / file, bytes);
      read_verified(trial.path() / file, hash);
      write_file(cached, bytes);
      return cached;
    } catch (const InputError& error) {
      failures += fmt::format("\n  {}: {}", address, error.diagnostics()[0].message);
    } catch (const std::runtime_error& error) {
      failures += fmt::format("\n  {}: {}", address, error.what());
    }
  }
  throw std::runtime_error(fmt::format("cannot download {}'s {}{}\n  {}, or set dataset.mirrors",
                                       images.name, file, failures, remedy));
}

Examples labelled_images(VerifiedArray images, const VerifiedArray& labels, std::string source) {
  return {.shape = {images.shape[1], images.shape[2], 1},
          .bytes = std::move(images.bytes),
          .targets = {labels.bytes.begin(), labels.bytes.end()},
          .labels = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"},
          .source = std::move(source)};
}

}  // namespace

void PublishedImages::validate() const {
  for (const std::string& mirror : mirrors) {
    if (!mirror.starts_with("http://") && !mirror.starts_with("https://")) {
      throw InputError::in_option("mirrors", "a mirror must start with http:// or https://",
                                  "for files on this machine, set NETKILN_DATA");
    }
    if (mirror.find_first_of("@?") != std::string::npos) {
      throw InputError::in_option(
          "mirrors", "a mirror cannot have a user, password or query, as runs record its address",
          "download the files yourself, and set NETKILN_DATA");
    }
  }
}

Data PublishedImages::load(const DataRequest& request) const {
  Data data{.scale = 1.0F / 255};
  for (std::size_t i = 0; i < published_files.size(); ++i) {
    const std::string file = published_files[i];
    const std::string found = find_published(*this, file, request);
    data.files.push_back(found.empty() ? download_published(*this, file + ".gz", hashes[i])
                                       : found);
  }
  std::array<VerifiedArray, 4> arrays;
  std::array<bool, 4> is_damaged{};
  parallel_tasks(4, [&](Index i) {
    try {
      arrays[i] = read_verified(data.files[i], hashes[i]);
    } catch (const InputError&) {
      is_damaged[i] = is_downloaded(*this, data.files[i]);
      if (!is_damaged[i]) {
        throw;
      }
    }
  });
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (is_damaged[i]) {
      note("'" + data.files[i] + "' in the cache is damaged");
      data.files[i] = download_published(*this, published_files[i] + std::string(".gz"), hashes[i]);
      arrays[i] = read_verified(data.files[i], hashes[i]);
    }
  }
  data.train = labelled_images(std::move(arrays[0]), arrays[1], name);
  data.test = labelled_images(std::move(arrays[2]), arrays[3], name + "'s test set");
  return data;
}

}  // namespace netkiln
