#include "config/problems.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace netkiln {

void Problems::add(std::string message, std::string hint, Place place) {
  if (!is_full()) {
    groups_.push_back({{std::move(message), std::move(hint), std::move(place)}});
  }
  ++count_;
}

void Problems::add(const InputError& error) {
  for (const Diagnostic& diagnostic : error.diagnostics()) {
    if (diagnostic.severity == "error" || groups_.empty()) {
      add(diagnostic.message, diagnostic.hint, diagnostic.place);
    } else if (!is_full()) {
      groups_.back().push_back(diagnostic);
    }
  }
}

void Problems::add_repeat(std::string message, std::string hint, Place place, Place first) {
  add(std::move(message), std::move(hint), std::move(place));
  if (!is_full()) {
    groups_.back().push_back(
        {.message = "it is first written here", .place = std::move(first), .severity = "note"});
  }
}

bool Problems::is_full() const {
  constexpr std::size_t most_reported = 50;
  return count_ >= most_reported;
}

void Problems::throw_any() const {
  if (groups_.empty()) {
    return;
  }
  std::vector<const Source*> sources;
  for (const auto& group : groups_) {
    sources.push_back(group.front().place.source.get());
  }
  auto ordered = groups_;
  std::ranges::stable_sort(ordered, {}, [&sources](const std::vector<Diagnostic>& group) {
    const Place& place = group.front().place;
    return std::tuple(std::ranges::find(sources, place.source.get()), place.line == 0, place.line,
                      place.column);
  });
  std::vector<Diagnostic> diagnostics;
  std::set<std::string> seen;  // A mistake under an anchor is met once for each alias.
  for (const auto& group : ordered) {
    if (seen.insert(group.front().text()).second) {
      diagnostics.insert(diagnostics.end(), group.begin(), group.end());
    }
  }
  if (is_full()) {
    diagnostics.push_back({.message = "checking stopped here", .severity = "note"});
  }
  throw InputError(std::move(diagnostics));
}

}  // namespace netkiln
