#include "archive/provenance.hpp"

#include <array>
#include <ctime>

#include "archive/platform.hpp"
#include "archive/run.hpp"
#include "support/process.hpp"
#include "support/threads.hpp"

namespace netkiln {
namespace {

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts));
  return text.data();
}

ProcessResult ask_git(const std::filesystem::path& folder, std::vector<std::string> words) {
  words.insert(words.begin(), {"git", "-C", folder, "-c", "core.fsmonitor=false",
                               "--no-optional-locks", "--literal-pathspecs"});
  return run_process(words);
}

}  // namespace

Session new_session(Index first_step, const std::vector<std::string>& command, const Team* team) {
  Session session{first_step,     utc_now(),          {},
                  thread_count(), current_platform(), team != nullptr ? team->size() : 1};
  for (const std::string& word : command) {
    session.command.push_back(without_credentials(word));
  }
  return session;
}

void record_git_state(const std::filesystem::path& experiment_file, Provenance& provenance) {
  if (experiment_file.empty()) {
    return;
  }
  // A repository's settings can name programs for git to run, and a run may be someone else's.
  const std::filesystem::path folder = std::filesystem::absolute(experiment_file).parent_path();
  if (is_run_folder(folder)) {
    return;
  }
  constexpr std::string_view heading = "# branch.oid ";
  const std::string status =
      ask_git(folder, {"status", "--porcelain=v2", "--branch", "--untracked-files=no"}).out;
  if (!status.starts_with(heading) || status[heading.size()] == '(') {
    return;
  }
  provenance.git_commit = status.substr(heading.size(), status.find('\n') - heading.size());
  const bool ends_with_change = status[status.rfind('\n', status.size() - 2) + 1] != '#';
  provenance.git_dirty =
      ends_with_change ||
      ask_git(folder, {"ls-files", "--", experiment_file.filename()}).out.empty();
}

std::string without_credentials(std::string text) {
  for (auto at = text.find("://"); at != std::string::npos; at = text.find("://", at)) {
    at += 3;
    std::string rest = text.substr(at, text.find_first_of(" \t\n'\"", at) - at);
    const std::size_t length = rest.size();
    rest.erase(0, rest.rfind('@', rest.find('?')) + 1);
    rest.resize(std::min(rest.size(), rest.find('?')));
    text.replace(at, length, rest);
  }
  return text;
}

}  // namespace netkiln
