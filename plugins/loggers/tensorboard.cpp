#include <fmt/format.h>
#include <google/protobuf/unknown_field_set.h>

#include <bit>
#include <boost/crc.hpp>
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
  boost::crc_optimal<32, 0x1EDC6F41, ~0U, ~0U, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return little_endian_bytes<std::uint32_t>(std::rotr<std::uint32_t>(crc.checksum(), 15) +
                                            0xA282EAD8);
}

/// A protocol buffer, whose fields go by their numbers in event.proto and summary.proto.
struct EventMessage : google::protobuf::UnknownFieldSet {
  enum { wall_time = 1, step = 2, file_version = 3, summary = 5, session_log = 7 };
  enum { summary_value = 1, tag = 1, simple_value = 2, session_status = 1 };

  std::string bytes() const {
    std::string text;
    SerializeToString(&text);
    return text;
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
    add_event(0, EventMessage::file_version, "brain.Event:2");
    EventMessage session;
    session.AddVarint(EventMessage::session_status, session_start);
    add_event(0, EventMessage::session_log, session.bytes());
    for (const Record& record : start.history) {
      write(record);
    }
  }

  void write(const Record& record) override {
    EventMessage summary;
    for (const auto& [name, value] : record.values) {
      EventMessage scalar;
      scalar.AddLengthDelimited(EventMessage::tag, record.split + '/' + name);
      scalar.AddFixed32(EventMessage::simple_value,
                        std::bit_cast<std::uint32_t>(static_cast<float>(value)));
      summary.AddLengthDelimited(EventMessage::summary_value, scalar.bytes());
    }
    add_event(record.step, EventMessage::summary, summary.bytes());
  }

  void close() override { file_.close(); }

 private:
  static double now() {
    using Clock = std::chrono::system_clock;
    return std::chrono::duration<double>(Clock::now().time_since_epoch()).count();
  }

  void add_event(Index step, int field, const std::string& content) {
    EventMessage message;
    message.AddFixed64(EventMessage::wall_time, std::bit_cast<std::uint64_t>(now()));
    message.AddVarint(EventMessage::step, step);
    message.AddLengthDelimited(field, content);
    const std::string event = message.bytes();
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
