#include "loader/library.hpp"

#include <dlfcn.h>
#include <elf.h>

#include <cstring>
#include <netkiln/plugin.hpp>

#include "loader/replace.hpp"
#include "support/console.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

/// The dynamic linker would crash on a library that was cut short.
void require_whole_library(std::string_view bytes) {
  Elf64_Ehdr header{};
  if (bytes.size() < sizeof header || !bytes.starts_with(ELFMAG)) {
    throw InputError("it is not a shared library", "name the plugin's .cpp file, or a .so of it");
  }
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.e_ident[EI_CLASS] == ELFCLASS64 &&
      header.e_shoff + std::uint64_t{header.e_shnum} * header.e_shentsize > bytes.size()) {
    throw InputError("the library is cut short", "copy or build it again");
  }
}

InputError no_entry_point() {
  return InputError("it is not a netkiln plugin: it has no NETKILN_PLUGIN",
                    "end its source with: NETKILN_PLUGIN(registry) { "
                    "registry.add<MyLayer>(\"my_layer\"); }");
}

void require_same_abi(std::string_view bytes) {
  constexpr std::string_view mark = NETKILN_ABI_MARK;
  constexpr std::size_t longest = 100;
  const std::size_t at = bytes.find(mark);
  if (at == std::string_view::npos) {
    throw no_entry_point();
  }
  std::string_view abi = bytes.substr(at + mark.size(), longest);
  abi = abi.substr(0, abi.find('\0'));
  if (abi != NETKILN_ABI) {
    throw InputError("it was built for another ABI (" + printable(abi) +
                         ") than this netkiln's (" NETKILN_ABI ")",
                     "build it again with this netkiln's headers and standard library; a stored "
                     "run takes the new library, or its source, with --plugin FILE");
  }
}

}  // namespace

std::string plugin_abi() { return NETKILN_ABI; }

AddComponents open_library(const std::filesystem::path& library) {
  const std::string bytes = read_file(library);
  require_whole_library(bytes);
  require_same_abi(bytes);
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    const std::string cause = with_replaced(dlerror(), library.string() + ": ", "");
    throw InputError("it cannot be loaded: " + printable(cause),
                     "a plugin that calls another library must be built with it beforehand, as "
                     "netkiln_add_plugin() does");
  }
  const auto entry = reinterpret_cast<const PluginRecord* (*)()>(dlsym(handle, "netkiln_plugin"));
  if (entry == nullptr) {
    throw no_entry_point();
  }
  return entry()->add_components;
}

}  // namespace netkiln
