#include <fmt/core.h>

#include <bit>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <netkiln/logger.hpp>

namespace netkiln {
namespace {

template <class Unsigned>
std::string little_endian_bytes(Unsigned number) {
  std::string bytes;
  for (std::size_t index = 0; index < sizeof(number); ++index) {
    bytes += static_cast<char>(number >> 8 * index);
  }
  return bytes;
}

/// The CRC-32C, rotated and offset as TensorFlow's record files have it.
std::string masked_crc32c(const std::string& bytes) {
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) {
      crc = crc >> 1 ^ ((crc & 1) != 0 ? 0x82F63B78 : 0);
    }
  }
  return little_endian_bytes(std::rotr(~crc, 15) + 0xA282EAD8);
}

/// Fields of a protocol buffer, by their numbers in TensorBoard's event.proto and summary.proto.
struct EventField {
  static std::string integer(int field, std::uint64_t value) {
    return key(field, 0) + varint(value);
  }
  static std::string real(int field, double value) {
    return key(field, 1) + little_endian_bytes(std::bit_cast<std::uint64_t>(value));
  }
  static std::string real(int field, float value) {
    return key(field, 5) + little_endian_bytes(std::bit_cast<std::uint32_t>(value));
  }
  static std::string bytes(int field, const std::string& value) {
    return key(field, 2) + varint(value.size()) + value;
  }

  enum { wall_time = 1, step = 2, file_version = 3, summary = 5, session_log = 7 };
  enum { summary_value = 1, tag = 1, simple_value = 2, session_status = 1 };

 private:
  static std::string key(int field, int wire_type) { return varint(field << 3 | wire_type); }
  static std::string varint(std::uint64_t number) {
    std::string bytes;
    for (; number >= 0x80; number >>= 7) {
      bytes += static_cast<char>(number | 0x80);
    }
    return bytes + static_cast<char>(number);
  }
};

class TensorBoardLogger : public Logger {
 public:
  static void describe(Spec<TensorBoardLogger>& spec) {
    spec.summary("Writes each value, as <split>/<metric>, to tensorboard/ in the run's folder.");
  }

  /// A resumed run starts a new file with its history, so no reader meets a step twice. The
  /// session's start makes a TensorBoard that is already watching forget the old file's steps.
  void open(const LogStart& start) override {
    constexpr int session_start = 1;
    const std::string folder = start.folder + "/tensorboard";
    std::filesystem::remove_all(folder);
    std::filesystem::create_directory(folder);
    path_ = fmt::format("{}/events.out.tfevents.{:.3f}.netkiln", folder, now());
    file_.open(path_, std::ios::binary);
    add_event(0, EventField::bytes(EventField::file_version, "brain.Event:2"));
    add_event(0, EventField::bytes(EventField::session_log,
                                   EventField::integer(EventField::session_status, session_start)));
    for (const Record& record : start.history) {
      write(record);
    }
  }

  void write(const Record& record) override {
    std::string values;
    for (const auto& [name, value] : record.values) {
      values += EventField::bytes(
          EventField::summary_value,
          EventField::bytes(EventField::tag, record.split + '/' + name) +
              EventField::real(EventField::simple_value, static_cast<float>(value)));
    }
    add_event(record.step, EventField::bytes(EventField::summary, values));
  }

  void close() override { file_.close(); }

 private:
  static double now() {
    using Clock = std::chrono::system_clock;
    return std::chrono::duration<double>(Clock::now().time_since_epoch()).count();
  }

  void add_event(Index step, const std::string& content) {
    const std::string event = EventField::real(EventField::wall_time, now()) +
                              EventField::integer(EventField::step, step) + content;
    const std::string length = little_endian_bytes<std::uint64_t>(event.size());
    file_ << length << masked_crc32c(length) << event << masked_crc32c(event);
    if (!file_.flush()) {
      throw std::runtime_error("cannot write " + path_);
    }
  }

  std::string path_;
  std::ofstream file_;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(loggers_tensorboard, registry) {
  registry.add<netkiln::TensorBoardLogger>("tensorboard");
}
