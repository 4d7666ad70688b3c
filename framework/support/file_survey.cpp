#include "support/file_survey.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <netkiln/error.hpp>

#include "support/cache_parts.hpp"
#include "support/digest.hpp"
#include "support/file_set.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/machine.hpp"

namespace netkiln {

FileSurvey::FileSurvey(std::filesystem::path path, std::vector<std::string> names)
    : path_(std::move(path)), names_(std::move(names)) {
  Sha256Digest digest;
  const auto add = [&](const std::string& file, const std::string& name) {
    if (struct stat status{}; stat(file.c_str(), &status) == 0) {
      size_ += {1, static_cast<double>(status.st_size)};
      // Unlike the time of the last write, this one cannot be set back.
      last_change_ = std::max(last_change_, Time(std::chrono::seconds(status.st_ctim.tv_sec) +
                                                 std::chrono::nanoseconds(status.st_ctim.tv_nsec)));
      digest.add(fmt::format("{} {} {} {}.{} {}.{} {}/", status.st_dev, status.st_ino,
                             status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                             status.st_ctim.tv_sec, status.st_ctim.tv_nsec, name));
    }
  };
  try {
    if (std::error_code unreadable; std::filesystem::is_directory(path_, unreadable)) {
      for (const auto& [name, file] : names_.empty() ? file_set(path_) : file_set(path_, names_)) {
        add(file, name);
      }
    } else {
      add(path_, "");
    }
  } catch (const InputError&) {
    size_ = {};
  }
  stamp_ = digest.text();
}

bool FileSurvey::has_changed_since(Time time) const {
  // A time to come is that of another machine's clock.
  return last_change_ > time && last_change_ <= std::chrono::system_clock::now();
}

const std::string& FileSurvey::sha256() {
  // File systems keep coarse times, so a write just after another may leave the stamp as it is.
  constexpr std::chrono::seconds settling(3);
  if (sha256_.empty()) {
    // A write through a mapping changes the stamp only if its page was clean, and on a tmpfs never.
    is_settled_ = size_.is_large() && std::chrono::system_clock::now() - last_change_ >= settling &&
                  !lies_in_memory(path_) &&
                  fdatasync(Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC)).number()) == 0;
    sha256_ = names_.empty() ? sha256_of_path(path_) : sha256_of_files(file_set(path_, names_));
  }
  return sha256_;
}

// An entry has the hash, and then a hash of that and the stamp, by which damage shows.

std::string FileSurvey::recalled_sha256() {
  constexpr std::size_t digits = 64;
  if (!size_.is_large() || !CachePart::data().is_on()) {
    return sha256();
  }
  const std::filesystem::path file = CachePart::data().folder() / ("hash-" + stamp_) / "hash";
  if (std::error_code absent; std::filesystem::file_size(file, absent) == 2 * digits) {
    const std::string text = read_file(file);
    if (std::string hash = text.substr(0, digits); text == hash + netkiln::sha256(hash + stamp_)) {
      return hash;
    }
  }
  sha256();
  remember();
  return sha256_;
}

void FileSurvey::remember() const {
  try {
    if (is_settled_ && still_holds()) {
      write_file(CachePart::data().use("hash-" + stamp_) / "hash",
                 sha256_ + netkiln::sha256(sha256_ + stamp_));
    }
  } catch (const std::runtime_error&) {
    return;  // It is only computed again next time.
  }
}

}  // namespace netkiln
