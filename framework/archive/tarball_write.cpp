#include <archive.h>
#include <archive_entry.h>

#include <exception>
#include <memory>

#include "archive/tarball.hpp"
#include "support/descriptor.hpp"

namespace netkiln {
namespace {

class TarballWriter {
 public:
  explicit TarballWriter(OutputFile& file) : file_(file) {
    // GNU's format stores names as bytes, whatever the locale.
    require(archive_write_set_format_gnutar(tar_.get()));
    require(archive_write_add_filter_gzip(tar_.get()));
    require(archive_write_set_options(tar_.get(), "gzip:!timestamp"));
    require(archive_write_set_bytes_in_last_block(tar_.get(), 1));
    require(archive_write_open(tar_.get(), this, nullptr, pass_on, nullptr));
  }

  void add(const std::string& name, const std::filesystem::path& source) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(),
                           static_cast<la_int64_t>(std::filesystem::file_size(source)));
    require(archive_write_header(tar_.get(), entry.get()));
    read_pieces(source, [this](std::string_view piece) {
      require(archive_write_data(tar_.get(), piece.data(), piece.size()));
    });
  }

  void finish() { require(archive_write_close(tar_.get())); }

 private:
  /// An exception must not pass through the library, so it waits in `failure_`.
  static la_ssize_t pass_on(archive* /*tar*/, void* owner, const void* bytes, std::size_t size) {
    auto& writer = *static_cast<TarballWriter*>(owner);
    try {
      writer.file_.write({static_cast<const char*>(bytes), size});
    } catch (const std::exception&) {
      writer.failure_ = std::current_exception();
    }
    return static_cast<la_ssize_t>(size);
  }

  void require(la_ssize_t result) const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    if (result < 0) {
      const char* cause = archive_error_string(tar_.get());
      throw std::runtime_error(std::string("cannot pack: ") + (cause != nullptr ? cause : ""));
    }
  }

  OutputFile& file_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> tar_{archive_write_new(), archive_write_free};
};

}  // namespace

void write_tarball(const std::filesystem::path& path,
                   const std::map<std::string, std::filesystem::path>& files) {
  replace_file(path, [&files](OutputFile& file) {
    TarballWriter writer(file);
    for (const auto& [name, source] : files) {
      writer.add(name, source);
    }
    writer.finish();
  });
}

}  // namespace netkiln
