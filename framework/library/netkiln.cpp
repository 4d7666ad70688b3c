#include "library/netkiln.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "library/host_call.hpp"
#include "library/model.hpp"
#include "support/console.hpp"
#include "train/precision_choice.hpp"

struct netkiln_answers {
  std::vector<netkiln::AnswerValues> outputs;
  /// If they are a table. Its values are the outputs.
  std::vector<netkiln::AnswerColumn> columns = {};
  netkiln::Fields fields = {};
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
  if (options.threads < -1 || options.threads > most_call_threads) {
    throw InputError(fmt::format("'threads' is {}", options.threads),
                     fmt::format("give a count from 0 to {}, or -1 for all", most_call_threads));
  }
  Caller caller{.threads = options.threads < 0 ? 0 : std::max(options.threads, 1),
                .stop = options.stop};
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

TypedColumn given_column(const netkiln_column& column) {
  using Type = TypedColumn::Type;
  constexpr std::array types{Type::f32, Type::f64,  Type::u8,   Type::text,
                             Type::i64, Type::days, Type::hours};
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

std::vector<TypedColumn> given_columns(const netkiln_column* columns, std::size_t count) {
  std::vector<TypedColumn> given(count);
  std::ranges::transform(std::span(&required(columns, "columns"), count), given.begin(),
                         given_column);
  return given;
}

const netkiln_field* list_fields(const Fields& fields, std::size_t* count) {
  required(count, "count") = fields.all().size();
  return fields.all().data();
}

netkiln_answers* new_table(std::vector<AnswerColumn> columns) {
  auto answers = std::make_unique<netkiln_answers>();
  answers->columns = std::move(columns);
  for (AnswerColumn& column : answers->columns) {
    answers->outputs.push_back(std::move(column.values));
  }
  answers->fields = Fields::of_columns(answers->columns);
  return answers.release();
}

const netkiln_options& options_of(const netkiln_model* model, const netkiln_options* given) {
  const netkiln_options& own = required(model, "model").options;
  return given != nullptr ? *given : own;
}

LoadOptions loading_of(const netkiln_options& options) {
  LoadOptions loading{.trust_plugins = options.trust_plugins != 0};
  if (options.precision != nullptr) {
    loading.precision = inference_precision_named(options.precision);
  }
  for (const char* const* file = options.plugins; file != nullptr && *file != nullptr; ++file) {
    loading.replacements.emplace_back(*file);
  }
  return loading;
}

netkiln_about about_of(const Network& network) {
  const Encoding& encoding = network.encoding;
  netkiln_about about{encoding.file_columns.empty() ? 0 : 1, encoding.id_name.c_str(),
                      NETKILN_EACH_ROW};
  if (encoding.forecast || answers_each_token(network)) {
    about.lines = encoding.forecast ? NETKILN_EACH_STEP : NETKILN_EACH_TOKEN;
  }
  return about;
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

netkiln_model::netkiln_model(const char* path, const netkiln_options& given)
    : options(given),
      model(path, netkiln::loading_of(given)),
      inputs(netkiln::Fields::of_inputs(model)),
      outputs(netkiln::Fields::of_outputs(model)),
      about(netkiln::about_of(model.predictor().network)) {}

netkiln_model* netkiln_open(const char* path, const netkiln_options* options) {
  using namespace netkiln;
  const netkiln_options chosen = options != nullptr ? *options : netkiln_options{};
  return or_error([&] {
    return for_host(chosen, [&] { return new netkiln_model(&required(path, "path"), chosen); });
  });
}

void netkiln_close(netkiln_model* model) { delete model; }

const netkiln_field* netkiln_inputs(const netkiln_model* model, size_t* count) {
  using namespace netkiln;
  return or_error([&] {
    required(count, "count") = 0;
    return list_fields(required(model, "model").inputs, count);
  });
}

const netkiln_field* netkiln_outputs(const netkiln_model* model, size_t* count) {
  using namespace netkiln;
  return or_error([&] {
    required(count, "count") = 0;
    return list_fields(required(model, "model").outputs, count);
  });
}

const netkiln_about* netkiln_describe(const netkiln_model* model) {
  return netkiln::or_error([&] { return &netkiln::required(model, "model").about; });
}

netkiln_answers* netkiln_predict(const netkiln_model* model, const netkiln_column* columns,
                                 size_t column_count, int64_t rows) {
  using namespace netkiln;
  return or_error([&] {
    return for_host(options_of(model, nullptr), [&] {
      return new netkiln_answers{model->model.predict(given_columns(columns, column_count), rows)};
    });
  });
}

netkiln_answers* netkiln_predict_table(const netkiln_model* model, const netkiln_column* columns,
                                       size_t column_count, int64_t rows,
                                       const netkiln_options* options) {
  using namespace netkiln;
  return or_error([&] {
    return for_host(options_of(model, options), [&] {
      return new_table(model->model.tabulate(given_columns(columns, column_count), rows));
    });
  });
}

netkiln_answers* netkiln_predict_file(const netkiln_model* model, const char* path,
                                      const netkiln_options* options) {
  using namespace netkiln;
  return or_error([&] {
    return for_host(options_of(model, options), [&] {
      return new_table(model->model.tabulate(InputFile{&required(path, "path")}));
    });
  });
}

const netkiln_field* netkiln_table(const netkiln_answers* answers, size_t* count, int64_t* rows) {
  using namespace netkiln;
  return or_error([&] {
    required(count, "count") = 0;
    if (required(answers, "answers").columns.empty()) {
      throw InputError("these answers are no table", "ask netkiln_predict_table for one");
    }
    const AnswerValues& first = answers->outputs[0];
    required(rows, "rows") = std::ssize(first.classes) + std::ssize(first.numbers);
    return list_fields(answers->fields, count);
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
