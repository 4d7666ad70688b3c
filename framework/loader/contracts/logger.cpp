#include "loader/contracts/contracts.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace netkiln {
namespace {

/// Logs the records from `first` up to `end`, as a run does that had logged the earlier ones.
void log_stretch(const Choice<Logger>& choice, const TemporaryFolder& folder, std::size_t first,
                 std::size_t end) {
  const std::vector<Record> records{
      {10, 1, "train", {{"loss", 0.9}, {"accuracy", 0.5}, {"learning_rate", 0.1}}},
      {10, 1, "validation", {{"loss", 0.8}, {"accuracy", 0.6}}},
      {20, 2, "train", {{"loss", 0.7}, {"accuracy", 0.7}, {"learning_rate", 0.1}}},
      {20, 2, "validation", {{"loss", 0.6}, {"accuracy", 0.8}}}};
  const auto logger = choice.make();
  logger->open(
      {folder.path(), {"loss", "accuracy", "learning_rate"}, std::span(records).first(first)});
  for (std::size_t i = first; i < end; ++i) {
    logger->write(records[i]);
  }
  logger->close();
}

}  // namespace

ProbeReport try_contract(const Choice<Logger>& logger) {
  const TemporaryFolder unbroken;
  const TemporaryFolder again;
  const TemporaryFolder resumed;
  log_stretch(logger, unbroken, 0, 4);
  log_stretch(logger, resumed, 0, 3);
  log_stretch(logger, resumed, 2, 4);
  log_stretch(logger, again, 0, 4);
  ProbeReport report{.checked = {"an unbroken run", "a resumed run"}};
  // Files that hold the time differ in any case, and cannot be compared.
  const std::string files = sha256_of_path(unbroken.path());
  if (files == sha256_of_path(again.path()) && files != sha256_of_path(resumed.path())) {
    report.findings.emplace_back(
        "its files differ after resuming: open must keep start.history and drop what came later");
  }
  return report;
}

}  // namespace netkiln
