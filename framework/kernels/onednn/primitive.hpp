#pragma once

#include <array>
#include <dnnl.hpp>
#include <initializer_list>
#include <map>
#include <netkiln/precision.hpp>
#include <netkiln/shape.hpp>
#include <string>
#include <vector>

namespace netkiln::onednn {

constexpr auto f32 = dnnl::memory::data_type::f32;

/// Of what a kernel multiplies. Its results are always f32.
inline dnnl::memory::data_type factor_type(Precision precision) {
  return precision == Precision::bf16 ? dnnl::memory::data_type::bf16 : f32;
}

const dnnl::engine& engine();

/// What every primitive is created with. It also holds the calling thread to one OpenMP thread,
/// because a primitive's bits depend on that count.
dnnl::primitive_attr attributes();

/// A primitive with the memory objects for its arguments. It belongs to one thread.
class Primitive {
 public:
  /// `arguments` are DNNL_ARG_ constants.
  Primitive(const dnnl::primitive_desc_base& description, std::initializer_list<int> arguments);

  /// Takes an address for each argument, in the same order.
  void operator()(std::initializer_list<const void*> addresses) const;

 private:
  dnnl::primitive primitive_;
  std::vector<dnnl::memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
  std::size_t scratchpad_bytes_;
  std::string kernel_;
};

/// This thread's result of `make()` for `key`, made on first use. Each call site has its own cache.
template <std::size_t size, class Make>
const auto& cached(const std::array<Index, size>& key, Make make) {
  thread_local std::map<std::array<Index, size>, decltype(make())> cache;
  const auto found = cache.find(key);
  return found != cache.end() ? found->second : cache.emplace(key, make()).first->second;
}

}  // namespace netkiln::onednn
