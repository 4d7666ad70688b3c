#include "config/anchors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "config/tree.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// The copies of a value all have the place of the original.
auto origin_of(const Value& value) {
  return std::tuple(value.place.source.get(), value.place.line, value.place.column, value.kind);
}

const Value* counterpart(const Value& before, std::size_t item, const Value& after) {
  if (before.is_map()) {
    return after.find(before.items[item].key);
  }
  return item < after.items.size() ? &after.items[item] : nullptr;
}

bool is_untouched(const Value& before, const Value* after) {
  if (after == nullptr || origin_of(before) != origin_of(*after) ||
      before.items.size() != after->items.size()) {
    return false;
  }
  for (std::size_t i = 0; i < before.items.size(); ++i) {
    if (!is_untouched(before.items[i], counterpart(before, i, *after))) {
      return false;
    }
  }
  return true;
}

class AliasFinder {
 public:
  struct Use {
    const Value* before;
    const Value* after;
    std::string path;
    /// The line and column of the latest key on the way to it. The original's is the earliest.
    std::pair<int, int> written_at = {};
    bool is_in_anchor = false;
  };

  void visit(Use use) {
    const Value& value = *use.before;
    if (value.place.source && value.place.line > 0) {
      use.is_in_anchor = use.is_in_anchor || has_anchor(value.place);
      use.written_at = std::max(use.written_at, {value.key_place.line, value.key_place.column});
      uses_[origin_of(value)].push_back(use);
    }
    const auto names = value.is_list() ? layer_names(value.items) : std::vector<std::string>();
    for (std::size_t i = 0; i < value.items.size(); ++i) {
      const Value& item = value.items[i];
      const bool is_named = value.is_list() && use.path.ends_with("layers");
      const std::string key = value.is_map() ? item.key : (is_named ? names[i] : std::to_string(i));
      visit({&item, use.after != nullptr ? counterpart(value, i, *use.after) : nullptr,
             use.path.empty() ? key : use.path + '.' + key,
             item.place.source == value.place.source ? use.written_at : std::pair(0, 0),
             use.is_in_anchor});
    }
  }

  void refuse_stale() const {
    for (const auto& [origin, uses] : uses_) {
      const Use& original = *std::ranges::min_element(uses, {}, &Use::written_at);
      if (uses.size() == 1 || !original.is_in_anchor || original.after == nullptr ||
          is_untouched(*original.before, original.after)) {
        continue;
      }
      std::vector<std::string> stale;
      for (const Use& use : uses) {
        if (is_untouched(*use.before, use.after)) {
          stale.push_back(use.path);
        }
      }
      if (!stale.empty()) {
        throw InputError(
            fmt::format("'{}' is changed, but its aliases would keep the old value: {}",
                        original.path, some_of(stale, 12)),
            "to change them together, write vars: {width: 32}, use $(width) in each place, and "
            "change vars.width; to change this one alone, give the aliases their values too",
            original.before->place);
      }
    }
  }

 private:
  bool has_anchor(const Place& place) {
    const std::string& text = place.source->text;
    std::vector<std::size_t>& starts = line_starts_[place.source.get()];
    if (starts.empty()) {
      for (std::size_t at = 0; at <= text.size();) {
        starts.push_back(at);
        at = std::min(text.find('\n', at), text.size()) + 1;
      }
    }
    if (place.line > std::ssize(starts)) {
      return false;
    }
    const std::size_t at = starts[place.line - 1] + place.column - 1;
    return at < text.size() && text[at] == '&';
  }

  std::map<decltype(origin_of(Value())), std::vector<Use>> uses_;
  std::map<const Source*, std::vector<std::size_t>> line_starts_;
};

}  // namespace

void refuse_stale_aliases(const Value& before, const Value& after) {
  AliasFinder finder;
  finder.visit({&before, &after, ""});
  finder.refuse_stale();
}

}  // namespace netkiln
