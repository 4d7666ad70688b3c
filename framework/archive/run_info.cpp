#include "archive/run_info.hpp"

#include <array>
#include <cmath>

#include "archive/platform.hpp"
#include "support/hash.hpp"
#include "support/shell_word.hpp"

namespace netkiln {
namespace {

std::string command_text(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) {
    text += (text.empty() ? "" : " ") + shell_word(word);
  }
  return text;
}

}  // namespace

std::string status_name(RunStatus status) {
  constexpr std::array names{"running", "completed", "interrupted", "diverged", "failed"};
  return names.at(static_cast<std::size_t>(status));
}

std::optional<double> RunInfo::metric(const std::string& split,
                                      const std::string& metric_name) const {
  for (const SplitMetrics& measured : metrics) {
    for (const auto& [measured_name, value] : measured.values) {
      if (measured.split == split && measured_name == metric_name && !std::isnan(value)) {
        return value;
      }
    }
  }
  return std::nullopt;
}

std::string RecordedBase::sha256() const {
  std::string all;
  for (const auto& [file, hash] : files) {
    all += file + hash;
  }
  return netkiln::sha256(all);
}

Entries<std::string> describe_provenance(const Provenance& provenance) {
  const Session& first = provenance.sessions.front();
  Entries<std::string> lines{{"started", first.started},
                             {"command", command_text(first.command)},
                             {"threads", std::to_string(first.threads)}};
  lines.insert(lines.end(), first.platform.begin(), first.platform.end());
  if (!provenance.git_commit.empty()) {
    lines.emplace_back("git", provenance.git_commit + (provenance.git_dirty ? " (dirty)" : ""));
  }
  for (const auto& [kind, files] : {std::pair{"data", &provenance.data},
                                    {"plugin", &provenance.plugins},
                                    {"weights", &provenance.weights}}) {
    for (const RecordedFile& file : *files) {
      lines.emplace_back(kind, file.path + "  " + file.sha256);
    }
  }
  for (const RecordedBase& base : provenance.bases) {
    lines.emplace_back("base",
                       base.name + "  " + (base.commit.empty() ? base.sha256() : base.commit));
  }
  for (std::size_t i = 1; i < provenance.sessions.size(); ++i) {
    const Session& later = provenance.sessions[i];
    std::string text = "at step " + std::to_string(later.first_step) + ", " + later.started +
                       ", by " + command_text(later.command);
    for (const std::string& change : platform_changes(first.platform, later.platform)) {
      text += "; " + change;
    }
    lines.emplace_back("resumed", text);
  }
  return lines;
}

}  // namespace netkiln
