#include <algorithm>
#include <netkiln/registry.hpp>

namespace netkiln {

void Registry::add(Registration registration) {
  // Otherwise each new built-in would break the plugins, and their runs, that had its name first.
  std::erase_if(registrations_, [&](const Registration& own) {
    return !origin_.empty() && own.origin.empty() && own.kind == registration.kind &&
           own.name == registration.name;
  });
  if (const Registration* taken = find(registration.kind, registration.name)) {
    throw InputError("the " + kind_name(taken->kind) + " '" + taken->name +
                         "' is already registered, by " +
                         (taken->origin.empty() ? "netkiln itself" : taken->origin),
                     "give it another name in registry.add");
  }
  registration.origin = origin_;
  registrations_.push_back(std::move(registration));
}

const Registration* Registry::find(Kind kind, std::string_view name) const {
  const auto found = std::ranges::find_if(registrations_, [&](const Registration& registration) {
    return registration.kind == kind && registration.name == name;
  });
  return found == registrations_.end() ? nullptr : &*found;
}

std::vector<std::string> Registry::names(Kind kind) const {
  std::vector<std::string> names;
  for (const Registration& registration : registrations_) {
    if (registration.kind == kind) {
      names.push_back(registration.name);
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace netkiln
