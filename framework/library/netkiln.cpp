#include "library/netkiln.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "library/fields.hpp"
#include "library/host_call.hpp"
#include "support/console.hpp"

struct netkiln_model {
  netkiln_model(const char* path, const netkiln_options& given)
      : options(given), model(path, {.trust_plugins = given.trust_plugins != 0}), fields(model) {}

  netkiln_options options;
  netkiln::OpenModel model;
  netkiln::Fields fields;
};

struct netkiln_answers {
  std::vector<netkiln::AnswerValues> outputs;
};

namespace netkiln {
namespace {

constexpr int most_call_threads = 1024;
constexpr std::size_t most_axes = 32;

struct LastError {
  std::string text;
  bool is_input = false;

  void set(const char* prefix, const char* message, bool of_input) noexcept {
    is_input = of_input;
    try {
      text = prefix + printable(message);
    } catch (const std::bad_alloc&) {
      // So short a text needs no memory of its own.
      text = "out of memory";
    }
  }
};

thread_local LastError last_error;

/// What `work` returns, or null if it throws.
template <class Work>
auto or_error(const Work& work) noexcept -> decltype(work()) {
  try {
    return work();
  } catch (const InputError& error) {
    last_error.set("", error.what(), true);
  } catch (const std::bad_alloc&) {
    last_error.set("error: ", "out of memory", false);
  } catch (const std::exception& error) {
    last_error.set("error: ", error.what(), false);
  } catch (...) {
    last_error.set("error: ", "a plugin threw something that is no std::exception", false);
  }
  return nullptr;
}

template <class Work>
auto for_host(const netkiln_options& options, const Work& work) {
  Caller caller{.threads = std::max(options.threads, 1)};
  if (options.warn != nullptr) {
    caller.listen = [&options](Notice notice, const std::string& message) {
      if (notice == Notice::warning) {
        options.warn(message.c_str(), options.context);
      }
    };
  }
  const HostCall call(caller);
  return work();
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) {
    throw InputError(fmt::format("'{}' is a null pointer", name),
                     "see whether the call that gave it failed");
  }
  return *pointer;
}

GivenColumn given_column(const netkiln_column& column) {
  using Type = GivenColumn::Type;
  constexpr std::array types{Type::f32, Type::f64, Type::u8, Type::text};
  // C lets an enum hold any number, and C++ does not.
  unsigned type = 0;
  static_assert(sizeof type == sizeof column.type);
  std::memcpy(&type, &column.type, sizeof type);
  if (type >= types.size()) {
    throw InputError(fmt::format("a column has the type {}", type), "give a netkiln_type");
  }
  if (column.rank > most_axes || (column.rank > 0 && column.shape == nullptr)) {
    throw InputError(fmt::format("a column has the rank {}, but no such shape", column.rank),
                     "leave the rank 0 for one value a row");
  }
  return {column.name != nullptr ? column.name : "",
          types[type],
          column.values,
          {column.shape, column.rank},
          column.stride,
          column.lengths};
}

const netkiln_field* list_fields(const netkiln_model* model,
                                 std::vector<netkiln_field> Fields::*side, std::size_t* count) {
  return or_error([&] {
    required(count, "count") = 0;
    const std::vector<netkiln_field>& fields = required(model, "model").fields.*side;
    *count = fields.size();
    return fields.data();
  });
}

const AnswerValues& values_of(const netkiln_answers* answers, std::size_t output) {
  const std::vector<AnswerValues>& outputs = required(answers, "answers").outputs;
  if (output >= outputs.size()) {
    throw InputError(fmt::format("there is no output {}", output),
                     fmt::format("the model has {}, which count from 0", outputs.size()));
  }
  return outputs[output];
}

}  // namespace
}  // namespace netkiln

netkiln_model* netkiln_open(const char* path, const netkiln_options* options) {
  using namespace netkiln;
  const netkiln_options chosen = options != nullptr ? *options : netkiln_options{};
  return or_error([&] {
    if (chosen.threads < 0 || chosen.threads > most_call_threads) {
      throw InputError(fmt::format("'threads' is {}", chosen.threads),
                       fmt::format("give a count from 0 to {}", most_call_threads));
    }
    return for_host(chosen, [&] { return new netkiln_model(&required(path, "path"), chosen); });
  });
}

void netkiln_close(netkiln_model* model) { delete model; }

const netkiln_field* netkiln_inputs(const netkiln_model* model, size_t* count) {
  return netkiln::list_fields(model, &netkiln::Fields::inputs, count);
}

const netkiln_field* netkiln_outputs(const netkiln_model* model, size_t* count) {
  return netkiln::list_fields(model, &netkiln::Fields::outputs, count);
}

netkiln_answers* netkiln_predict(const netkiln_model* model, const netkiln_column* columns,
                                 size_t column_count, int64_t rows) {
  using namespace netkiln;
  return or_error([&] {
    return for_host(required(model, "model").options, [&] {
      std::vector<GivenColumn> given(column_count);
      std::ranges::transform(std::span(&required(columns, "columns"), column_count), given.begin(),
                             given_column);
      return new netkiln_answers{model->model.predict(given, rows)};
    });
  });
}

const double* netkiln_numbers(const netkiln_answers* answers, size_t output) {
  return netkiln::or_error([&] { return netkiln::values_of(answers, output).numbers.data(); });
}

const int64_t* netkiln_classes(const netkiln_answers* answers, size_t output) {
  using namespace netkiln;
  return or_error([&] {
    const std::vector<Index>& classes = values_of(answers, output).classes;
    if (classes.empty()) {
      throw InputError(fmt::format("output {} has no classes", output), "use netkiln_numbers");
    }
    return classes.data();
  });
}

void netkiln_free(netkiln_answers* answers) { delete answers; }

const char* netkiln_error() { return netkiln::last_error.text.c_str(); }
int netkiln_error_is_input() { return netkiln::last_error.is_input ? 1 : 0; }
const char* netkiln_version() { return NETKILN_VERSION; }
