#pragma once

#include <fmt/format.h>

#include <span>

#include "library/netkiln.h"
#include "support/catch.hpp"
#include "support/runs.hpp"

namespace netkiln::test {

/// The folder of make_runs.sh, which all the tests share.
inline const Scratch& made_runs() {
  static const Scratch folder;
  static const Outcome made = succeed(folder, "\"$SOURCE/tests/library/make_runs.sh\"");
  return folder;
}

using GivenTexts = std::vector<const char*>;
using GivenNumbers = std::vector<double>;
using GivenColumns = std::vector<netkiln_column>;

inline netkiln_column given(const char* name, const GivenTexts& values) {
  return {name, NETKILN_TEXT, values.data()};
}
inline netkiln_column given(const char* name, const GivenNumbers& values) {
  return {name, NETKILN_F64, values.data()};
}

/// A model, used through the C header alone.
struct Opened {
  std::vector<std::string> warnings;
  netkiln_model* model = nullptr;

  explicit Opened(const std::filesystem::path& run, int threads = 0) {
    const auto keep = [](const char* message, void* self) {
      static_cast<Opened*>(self)->warnings.emplace_back(message);
    };
    const netkiln_options options{.threads = threads, .warn = keep, .context = this};
    model = netkiln_open(run.c_str(), &options);
    INFO(netkiln_error());
    REQUIRE(model != nullptr);
  }
  Opened(const Opened&) = delete;
  Opened& operator=(const Opened&) = delete;
  ~Opened() { netkiln_close(model); }

  std::span<const netkiln_field> inputs() const { return fields(netkiln_inputs); }
  std::span<const netkiln_field> outputs() const { return fields(netkiln_outputs); }

  /// The answers as `netkiln predict` prints them, without the header.
  std::string lines(const GivenColumns& columns, std::int64_t rows,
                    std::int64_t answered = 0) const {
    netkiln_answers* answers = netkiln_predict(model, columns.data(), columns.size(), rows);
    INFO(netkiln_error());
    REQUIRE(answers != nullptr);
    std::string text;
    for (std::int64_t row = 0; row < (answered > 0 ? answered : rows); ++row) {
      for (std::size_t number = 0; number < outputs().size(); ++number) {
        const netkiln_field& output = outputs()[number];
        if (output.kind == NETKILN_CATEGORY) {
          text += fmt::format("{},", output.labels[netkiln_classes(answers, number)[row]]);
        }
        const std::int64_t width = output.shape[0];
        for (const double value :
             std::span(netkiln_numbers(answers, number) + row * width, width)) {
          text += fmt::format("{},", static_cast<float>(value));
        }
      }
      text.back() = '\n';
    }
    netkiln_free(answers);
    return text;
  }

  std::string refusal(const GivenColumns& columns, std::int64_t rows = 1) const {
    REQUIRE(netkiln_predict(model, columns.data(), columns.size(), rows) == nullptr);
    CHECK(netkiln_error_is_input() == 1);
    return netkiln_error();
  }

 private:
  std::span<const netkiln_field> fields(decltype(netkiln_inputs) list) const {
    std::size_t count = 0;
    const netkiln_field* first = list(model, &count);
    return {first, count};
  }
};

/// What `netkiln predict` prints, without the header.
inline std::string printed(const Scratch& folder, const std::string& arguments) {
  const std::string text = succeed(folder, "netkiln predict " + arguments).out;
  return text.substr(text.find('\n') + 1);
}

inline std::string printed_for(const std::string& run, const std::string& table) {
  made_runs().write("new.csv", table);
  return printed(made_runs(), run + " --input new.csv");
}

}  // namespace netkiln::test
