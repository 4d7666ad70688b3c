#include "data/cache/file_survey.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <netkiln/error.hpp>

#include "support/cache_parts.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace netkiln {

FileSurvey::FileSurvey(std::filesystem::path path) : path_(std::move(path)) {
  Sha256Digest digest;
  const auto add = [&](const std::string& file, const std::string& name) {
    if (struct stat status{}; stat(file.c_str(), &status) == 0) {
      size_ += {1, static_cast<double>(status.st_size)};
      // Unlike the time of the last write, this one cannot be set back.
      last_change_ = std::max(last_change_, status.st_ctim.tv_sec);
      digest.add(fmt::format("{} {} {} {}.{} {}.{} {}/", status.st_dev, status.st_ino,
                             status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                             status.st_ctim.tv_sec, status.st_ctim.tv_nsec, name));
    }
  };
  try {
    if (std::error_code unreadable; std::filesystem::is_directory(path_, unreadable)) {
      for (const std::filesystem::path& name : visible_files(path_)) {
        add(path_.native() + '/' + name.native(), name);
      }
    } else {
      add(path_, "");
    }
  } catch (const InputError&) {
    size_ = {};
  }
  stamp_ = digest.text();
}

std::string FileSurvey::sha256() const {
  constexpr std::size_t digits = 64;
  // File systems keep coarse times, so a write just after another may leave the stamp as it is.
  constexpr std::time_t settling_seconds = 3;
  if (!size_.is_large() || !CachePart::data().is_on()) {
    return sha256_of_path(path_);
  }
  const std::string entry = "hash-" + stamp_;
  if (std::error_code absent;
      std::filesystem::file_size(CachePart::data().folder() / entry / "hash", absent) == digits) {
    return read_file(CachePart::data().folder() / entry / "hash");
  }
  const bool is_settled = std::time(nullptr) - last_change_ >= settling_seconds;
  std::string hash = sha256_of_path(path_);
  try {
    if (is_settled && still_holds()) {
      write_file(CachePart::data().use(entry) / "hash", hash);
    }
  } catch (const std::runtime_error&) {
    return hash;  // It is only computed again next time.
  }
  return hash;
}

}  // namespace netkiln
