// test_busy_host THREADS RUN...: four threads share each model, while they also open it anew and
// make mistakes. It fails unless every answer has the bits that one thread alone got.

#include <netkiln.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::array<std::int64_t, 5> row_counts{1, 1, 7, 300, 1};
constexpr std::int64_t most_rows = 300;

std::int64_t size_of(const netkiln_field& field) {
  return std::accumulate(field.shape, field.shape + field.rank, std::int64_t{1}, std::multiplies());
}

/// Rows for any model, with a category that it does not know now and then.
struct Rows {
  std::deque<std::vector<double>> numbers;
  std::deque<std::vector<const char*>> texts;
  std::vector<netkiln_column> columns;

  Rows(const netkiln_model* model, std::size_t variant) {
    std::size_t count = 0;
    const netkiln_field* inputs = netkiln_inputs(model, &count);
    for (const netkiln_field& input : std::span(inputs, count)) {
      netkiln_column& column = columns.emplace_back(
          netkiln_column{input.name, NETKILN_F64, nullptr, input.rank, input.shape});
      if (input.kind == NETKILN_CATEGORY || input.kind == NETKILN_PROSE) {
        std::vector<const char*>& cells = texts.emplace_back(most_rows);
        for (std::size_t row = 0; row < cells.size(); ++row) {
          const std::size_t label = (row + variant) % (input.label_count + 1);
          cells[row] = label < input.label_count ? input.labels[label] : "red and strange";
        }
        column.type = NETKILN_TEXT;
        column.values = cells.data();
      } else {
        std::vector<double>& cells = numbers.emplace_back(most_rows * size_of(input));
        std::ranges::generate(cells, [next = variant]() mutable { return (next += 7) % 23; });
        column.values = cells.data();
      }
    }
  }

  /// Empty if the call fails.
  std::vector<double> answers(const netkiln_model* model, std::int64_t rows) const {
    netkiln_answers* all = netkiln_predict(model, columns.data(), columns.size(), rows);
    if (all == nullptr) {
      return {};
    }
    std::size_t count = 0;
    const double* first = netkiln_numbers(all, 0);
    std::vector<double> kept(first, first + rows * size_of(*netkiln_outputs(model, &count)));
    netkiln_free(all);
    return kept;
  }
};

bool keeps_its_answers(const char* run, int threads) {
  std::atomic<int> warnings = 0;
  const netkiln_options options{
      .threads = threads,
      .warn = [](const char* /*message*/,
                 void* count) { ++*static_cast<std::atomic<int>*>(count); },
      .context = &warnings};
  netkiln_model* shared = netkiln_open(run, &options);
  if (shared == nullptr) {
    std::puts(netkiln_error());
    return false;
  }
  constexpr std::size_t callers = 4;
  std::array<std::vector<std::vector<double>>, callers> seen;
  std::atomic<bool> is_right = true;
  const auto call = [&](std::size_t number) {
    const Rows rows(shared, number);
    for (std::size_t turn = 0; turn < 4 * row_counts.size(); ++turn) {
      netkiln_model* own = turn == number ? netkiln_open(run, &options) : nullptr;
      seen[number].push_back(
          rows.answers(own != nullptr ? own : shared, row_counts[turn % row_counts.size()]));
      netkiln_close(own);
      const netkiln_column wrong{
          .type = NETKILN_F64, .values = &turn, .stride = -1 - static_cast<int>(number)};
      if (netkiln_predict(shared, &wrong, 1, 1) != nullptr ||
          std::string(netkiln_error()).find("stride of " + std::to_string(wrong.stride)) ==
              std::string::npos) {
        is_right = false;
      }
    }
  };
  std::vector<std::thread> running(callers);
  for (std::size_t number = 0; number < callers; ++number) {
    running[number] = std::thread(call, number);
  }
  std::ranges::for_each(running, &std::thread::join);
  netkiln_close(shared);

  netkiln_model* alone = netkiln_open(run, nullptr);
  for (std::size_t number = 0; number < callers; ++number) {
    const Rows rows(alone, number);
    for (std::size_t kind = 0; kind < row_counts.size(); ++kind) {
      const std::vector<double> wanted = rows.answers(alone, row_counts[kind]);
      for (std::size_t turn = kind; turn < seen[number].size(); turn += row_counts.size()) {
        is_right = is_right && !wanted.empty() && seen[number][turn] == wanted;
      }
    }
  }
  netkiln_close(alone);
  std::printf("%s: %s, with %d warnings\n", run, is_right ? "the same" : "DIFFERENT",
              warnings.load());
  return is_right;
}

}  // namespace

int main(int count, char** words) {
  const auto is_right = [words](const char* run) {
    return keeps_its_answers(run, std::atoi(words[1]));
  };
  return count > 2 && std::all_of(words + 2, words + count, is_right) ? 0 : 1;
}
