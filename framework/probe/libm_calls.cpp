#include "probe/libm_calls.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

namespace netkiln {
namespace {

/// sqrt, fma, floor, fmod and the like are exact, and so the same everywhere.
bool is_inexact(std::string_view name) {
  static const std::set<std::string_view> inexact{
      "acos", "acosh",  "asin",  "asinh", "atan",  "atan2", "atanh",  "cabs", "carg",
      "cbrt", "cexp",   "clog",  "cos",   "cosh",  "cpow",  "csqrt",  "erf",  "erfc",
      "exp",  "exp10",  "exp2",  "expm1", "hypot", "j0",    "j1",     "jn",   "lgamma",
      "log",  "log10",  "log1p", "log2",  "pow",   "sin",   "sincos", "sinh", "tan",
      "tanh", "tgamma", "y0",    "y1",    "yn"};
  // Those of vectors are named as in _ZGVdN8v_expf.
  name = name.starts_with("_ZGV") ? name.substr(name.rfind('_') + 1) : name;
  const bool is_sized = name.ends_with('f') || name.ends_with('l');
  return inexact.contains(name) || (is_sized && inexact.contains(name.substr(0, name.size() - 1)));
}

std::string_view bytes_from(std::string_view bytes, std::uint64_t offset) {
  return bytes.substr(std::min<std::uint64_t>(offset, bytes.size()));
}

/// Zeros, if it lies beyond the end.
template <class Record>
Record record_at(std::string_view bytes, std::uint64_t offset) {
  Record record{};
  if (bytes = bytes_from(bytes, offset); bytes.size() >= sizeof record) {
    std::memcpy(&record, bytes.data(), sizeof record);
  }
  return record;
}

}  // namespace

std::set<std::string> libm_calls(std::string_view bytes) {
  const auto header = record_at<Elf64_Ehdr>(bytes, 0);
  const auto section = [&](std::uint64_t number) {
    return record_at<Elf64_Shdr>(bytes, header.e_shoff + number * sizeof(Elf64_Shdr));
  };
  std::set<std::string> calls;
  for (unsigned number = 0; number < header.e_shnum; ++number) {
    const Elf64_Shdr table = section(number);
    if (table.sh_type != (header.e_type == ET_REL ? SHT_SYMTAB : SHT_DYNSYM)) {
      continue;
    }
    const std::string_view symbols = bytes_from(bytes, table.sh_offset).substr(0, table.sh_size);
    const std::string_view names = bytes_from(bytes, section(table.sh_link).sh_offset);
    for (std::size_t at = 0; at < symbols.size(); at += sizeof(Elf64_Sym)) {
      const auto symbol = record_at<Elf64_Sym>(symbols, at);
      std::string_view name = bytes_from(names, symbol.st_name);
      name = name.substr(0, name.find('\0'));
      if (symbol.st_shndx == SHN_UNDEF && is_inexact(name)) {
        calls.emplace(name);
      }
    }
  }
  return calls;
}

}  // namespace netkiln
