#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <netkiln/error.hpp>
#include <vector>

#include "archive/layout.hpp"
#include "archive/tarball.hpp"
#include "support/console.hpp"
#include "support/descriptor.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

constexpr Index always_unpacked_bytes = Index{1} << 30;
constexpr Index largest_expansion = 200;
/// What a file or folder takes on a disk, however small it is.
constexpr Index entry_bytes = 4096;
constexpr Index deepest_entry = 64;
constexpr std::size_t longest_name_part = 255;
constexpr std::size_t longest_entry_name = 2048;
constexpr std::size_t piece_bytes = 1 << 16;

/// zlib inflates, because libarchive does not check a gzip stream's CRC.
class TarballReader {
 public:
  explicit TarballReader(const fs::path& path)
      : path_(path),
        limit_(std::max(always_unpacked_bytes,
                        largest_expansion * static_cast<Index>(fs::file_size(path)))),
        gzip_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!gzip_) {
      throw InputError(failure_text("read", path));
    }
    if (gzdirect(gzip_.get()) != 0) {
      throw InputError("'" + path.string() + "' is not a run: it is a file, but not a .tar.gz",
                       "give a run's folder, or an archive from 'netkiln pack'");
    }
    archive_read_support_format_tar(tar_.get());
    const auto supply = [](archive* /*tar*/, void* owner, const void** bytes) -> la_ssize_t {
      auto& reader = *static_cast<TarballReader*>(owner);
      *bytes = reader.inflated_.data();
      return reader.inflate_piece();
    };
    require(archive_read_open(tar_.get(), this, nullptr, supply, nullptr));
  }

  void unpack(const fs::path& folder) {
    archive_entry* entry = nullptr;
    while (require(archive_read_next_header(tar_.get(), &entry)) != ARCHIVE_EOF) {
      unpack_entry(entry, folder);
    }
    // The CRC is at the very end.
    while (require(inflate_piece()) > 0) {
    }
  }

 private:
  la_ssize_t inflate_piece() {
    const int count = gzread(gzip_.get(), inflated_.data(), piece_bytes);
    int state = Z_OK;
    gzerror(gzip_.get(), &state);
    return state == Z_OK && gztell(gzip_.get()) <= limit_ ? count : ARCHIVE_FATAL;
  }

  /// A warning, such as for a name outside the locale, is no fault.
  la_ssize_t require(la_ssize_t result) const {
    require_room(gztell(gzip_.get()));
    if (result < 0 && result != ARCHIVE_WARN) {
      throw InputError("the archive '" + path_.string() + "' is cut short or damaged",
                       "get it again, or pack the run anew");
    }
    return result;
  }

  void require_room(Index bytes) const {
    if (bytes > limit_) {
      throw InputError("the archive '" + path_.string() +
                           "' unpacks past the limit, which is 1 GiB or 200 times its own size",
                       "if you trust it, unpack it with tar and give the folder");
    }
  }

  [[noreturn]] void refuse(const fs::path& name, const std::string& cause) const {
    throw InputError("the archive '" + path_.string() + "' is refused: its entry '" +
                         printable(name.string().substr(0, 200)) + "' " + cause,
                     "make archives with 'netkiln pack'");
  }

  fs::path checked_name(archive_entry* entry) const {
    const char* stored = archive_entry_pathname(entry);
    const fs::path name = stored != nullptr ? stored : "";
    const auto type = archive_entry_filetype(entry);
    const auto too_long = [](const fs::path& part) {
      return part.native().size() > longest_name_part;
    };
    if (!stays_inside(name)) {
      refuse(name, "would be outside the run");
    }
    if (archive_entry_hardlink(entry) != nullptr || (type != AE_IFREG && type != AE_IFDIR)) {
      refuse(name, "is a link or a special file");
    }
    if (name.native().size() > longest_entry_name ||
        std::any_of(name.begin(), name.end(), too_long) ||
        std::distance(name.begin(), name.end()) > deepest_entry) {
      refuse(name, "has too long a path");
    }
    return name.lexically_normal();
  }

  void unpack_entry(archive_entry* entry, const fs::path& folder) {
    const fs::path name = checked_name(entry);
    require_room(archive_entry_size(entry));
    require_room(unpacked_bytes_ += entry_bytes + std::max<Index>(0, archive_entry_size(entry)));
    if (archive_entry_filetype(entry) == AE_IFDIR) {
      return;
    }
    fs::path target = folder;
    for (const fs::path& part : name.parent_path()) {
      if (fs::is_regular_file(target /= part)) {
        refuse(name, "is below a file");
      }
      unpacked_bytes_ += fs::create_directory(target) ? entry_bytes : 0;
    }
    if (fs::exists(target /= name.filename())) {
      refuse(name, "is there twice");
    }
    OutputFile file(target, O_CREAT | O_EXCL);
    while (const auto count = archive_read_data(tar_.get(), content_.data(), piece_bytes)) {
      require(count < 0 ? ARCHIVE_FATAL : count);
      file.write({content_.data(), static_cast<std::size_t>(count)});
    }
  }

  fs::path path_;
  Index limit_;
  Index unpacked_bytes_ = 0;
  std::vector<char> inflated_ = std::vector<char>(piece_bytes);
  std::vector<char> content_ = std::vector<char>(piece_bytes);
  std::unique_ptr<gzFile_s, int (*)(gzFile)> gzip_;
  std::unique_ptr<archive, int (*)(archive*)> tar_{archive_read_new(), archive_read_free};
};

}  // namespace

void unpack_tarball(const fs::path& path, const fs::path& folder) {
  TarballReader(path).unpack(folder);
}

}  // namespace netkiln
