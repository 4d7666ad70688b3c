#include <algorithm>
#include <cmath>
#include <iostream>
#include <netkiln/error.hpp>

#include "cli/command.hpp"
#include "support/cache_parts.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

struct CacheCommand : Command {
  std::vector<std::string> names;
  bool clears = false;

  void declare(Arguments& arguments) override {
    arguments.positionals("PARTS", names, "Any of data, plugins and downloads.");
    arguments.flag("--clear", clears,
                   "Remove all that is not in use. Downloads go only if they are named.");
  }

  int run() override {
    std::vector<std::string> known;
    for (const CachePart& part : CachePart::all()) {
      known.push_back(part.name);
    }
    for (const std::string& name : names) {
      if (std::ranges::count(known, name) == 0) {
        throw InputError("the cache has no part '" + name + "'",
                         name == "clear" ? "write --clear" : suggest(name, known));
      }
    }
    std::vector<std::vector<std::string>> table{{"part", "size", "limit", "holds"}};
    for (const CachePart& part : CachePart::all()) {
      const bool is_named = std::ranges::count(names, part.name) > 0;
      const bool is_limited = std::isfinite(part.limit_bytes);
      if (clears && (is_named || (names.empty() && is_limited))) {
        part.shrink_to(0);
      }
      if (is_named || names.empty()) {
        table.push_back({part.name, format_bytes(part.usage().bytes),
                         is_limited ? format_bytes(part.limit_bytes) : "", part.description});
      }
    }
    std::cout << format_table(table, "lrrl") << "in " << printable(cache_folder().string()) << '\n';
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(cache, CacheCommand)

}  // namespace netkiln
