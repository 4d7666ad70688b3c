#include "kernels/onednn/primitive.hpp"

#include <omp.h>

#include <algorithm>
#include <memory>

#include "kernels/onednn/library.hpp"
#include "kernels/record.hpp"
#include "kernels/staging.hpp"

namespace netkiln::onednn {
namespace {

struct ThreadState {
  dnnl::stream stream{engine()};
  kernels::Staging scratchpad;

  ThreadState() { omp_set_num_threads(1); }
};

ThreadState& this_thread() {
  thread_local ThreadState state;
  return state;
}

}  // namespace

const dnnl::engine& engine() {
  // Never destroyed: workers' caches of primitives can outlive static objects.
  static const auto* cpu = [] {
    require_own_threads();
    return new dnnl::engine(dnnl::engine::kind::cpu, 0);
  }();
  return *cpu;
}

dnnl::primitive_attr attributes() {
  this_thread();
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  // Otherwise ONEDNN_DEFAULT_FPMATH_MODE could round the factors of f32 products.
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  return attributes;
}

Primitive::Primitive(const dnnl::primitive_desc_base& description,
                     std::initializer_list<int> arguments)
    : primitive_(description.get()),
      scratchpad_bytes_(description.scratchpad_desc().get_size()),
      kernel_(description.impl_info_str()) {
  const auto add = [&](int argument) {
    memories_.emplace_back(description.query_md(dnnl::query::exec_arg_md, argument), engine(),
                           nullptr);
    arguments_.push_back({argument, memories_.back().get()});
  };
  std::ranges::for_each(arguments, add);
  if (scratchpad_bytes_ > 0) {
    add(DNNL_ARG_SCRATCHPAD);
  }
}

void Primitive::operator()(std::initializer_list<const void*> addresses) const {
  ThreadState& thread = this_thread();
  auto memory = memories_.begin();
  for (const void* address : addresses) {
    (memory++)->set_data_handle(const_cast<void*>(address));
  }
  if (scratchpad_bytes_ > 0) {
    memory->set_data_handle(
        thread.scratchpad.room_for(static_cast<Index>(scratchpad_bytes_ / sizeof(float))));
  }
  dnnl::error::wrap_c_api(
      dnnl_primitive_execute(primitive_.get(), thread.stream.get(),
                             static_cast<int>(arguments_.size()), arguments_.data()),
      "a oneDNN primitive failed");
  kernels::note(kernel_);
}

}  // namespace netkiln::onednn
