#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <netkiln/logger.hpp>

namespace netkiln {
namespace {

class CsvLogger : public Logger {
 public:
  static void describe(Spec<CsvLogger>& spec) {
    spec.summary("Writes metrics.csv in the run's folder: one row for each line of metrics.jsonl.");
  }

  void open(const LogStart& start) override {
    path_ = start.folder + "/metrics.csv";
    names_ = start.names;
    file_.open(path_, std::ios::trunc);
    file_ << "step,epoch,split";
    for (const std::string& name : names_) {
      file_ << ',' << name;
    }
    file_ << '\n';
    for (const Record& record : start.history) {
      add_row(record);
    }
    flush();
  }

  void write(const Record& record) override {
    add_row(record);
    flush();
  }

  void close() override { file_.close(); }

 private:
  void add_row(const Record& record) {
    file_ << record.step << ',' << record.epoch << ',' << record.split;
    for (const std::string& name : names_) {
      const auto entry = std::ranges::find_if(
          record.values, [&name](const auto& each) { return each.first == name; });
      const bool known = entry != record.values.end() && std::isfinite(entry->second);
      file_ << ',' << (known ? fmt::format("{}", entry->second) : "");
    }
    file_ << '\n';
  }

  void flush() {
    if (!file_.flush()) {
      throw std::runtime_error("cannot write " + path_);
    }
  }

  std::string path_;
  std::vector<std::string> names_;
  std::ofstream file_;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(loggers_csv, registry) { registry.add<netkiln::CsvLogger>("csv"); }
