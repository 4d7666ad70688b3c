// serving RUN TABLE EXPORT...: times the C library and onnxruntime's C interface in turns, on the
// same rows of a table, and prints a line of a Markdown table for each count of rows and threads.

#include <fmt/format.h>
#include <netkiln.h>
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <thread>

#include "predict/open_model.hpp"

namespace {

using netkiln::Index;

constexpr Index all_rows = 10'000;

/// The table's rows over and over: as a program would hold them, and encoded for a plain export.
struct Rows {
  std::map<std::string, std::vector<double>> numbers;
  std::map<std::string, std::vector<const char*>> texts;
  std::map<std::string, std::vector<float>> encoded;
  netkiln::RawRows raw;

  Rows(const char* run, const char* table) {
    const netkiln::OpenModel model(run, {});
    read_new_rows(model.predictor(), {table}, false, false,
                  [this](netkiln::RawRows read) { raw = std::move(read); });
    std::vector<Index> chosen(all_rows);
    std::ranges::generate(chosen, [this, next = Index{0}]() mutable { return next++ % raw.count; });
    for (const netkiln::Column* column : raw.with(netkiln::Column::Role::input)) {
      for (const Index row : chosen) {
        const double cell = column->cells.at(row);
        if (column->kind == netkiln::Column::Kind::text) {
          texts[column->name].push_back(
              std::isnan(cell) ? "" : column->texts[static_cast<Index>(cell)].c_str());
        } else {
          numbers[column->name].push_back(cell);
        }
      }
    }
    const auto split = netkiln::NewRowEncoder(model.predictor(), false).encode(raw).split;
    Index number = 0;
    for (const netkiln::InputEncoding& input : model.predictor().network.encoding.inputs) {
      std::vector<float>& values = encoded[input.name];
      values.resize(all_rows * input.shape().size());
      split->gather_input(number++, chosen, {values.data(), all_rows, input.shape().size()});
    }
  }
};

/// Answers `count` rows from `first` on, and returns the last number of the first output.
using Contestant = std::function<double(Index first, Index count)>;

Contestant of_library(const char* run, const Rows& rows, int threads) {
  const netkiln_options options{.threads = threads};
  const std::shared_ptr<netkiln_model> model(netkiln_open(run, &options), netkiln_close);
  std::size_t outputs = 0;
  const Index width = netkiln_outputs(model.get(), &outputs)->shape[0];
  return [&rows, model, width, columns = std::vector<netkiln_column>()](Index first,
                                                                        Index count) mutable {
    columns.clear();
    for (const auto& [name, values] : rows.numbers) {
      columns.push_back({name.c_str(), NETKILN_F64, &values[first]});
    }
    for (const auto& [name, values] : rows.texts) {
      columns.push_back({name.c_str(), NETKILN_TEXT, &values[first]});
    }
    netkiln_answers* answers = netkiln_predict(model.get(), columns.data(), columns.size(), count);
    if (answers == nullptr) {
      throw std::runtime_error(netkiln_error());
    }
    const double last = netkiln_numbers(answers, 0)[count * width - 1];
    netkiln_free(answers);
    return last;
  };
}

Ort::SessionOptions on_threads(int threads) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(threads);
  return options;
}

class Runtime {
 public:
  Runtime(const Ort::Env& environment, const char* file, Rows& rows, int threads)
      : session_(environment, file, on_threads(threads)),
        names_(session_.GetInputNames()),
        output_(session_.GetOutputNames()[0]) {
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const std::string& name = names_[i];
      pointers_.push_back(name.c_str());
      Input& input = inputs_.emplace_back();
      input.shape = session_.GetInputTypeInfo(i).GetTensorTypeAndShapeInfo().GetShape();
      if (rows.texts.contains(name)) {
        input.texts = rows.texts[name].data();
      } else if (rows.numbers.contains(name)) {
        input.numbers = rows.numbers[name].data();
      } else {
        input.encoded = rows.encoded.at(name).data();
      }
    }
  }

  double answer(Index first, Index count) {
    values_.clear();
    for (Input& input : inputs_) {
      input.shape[0] = count;
      values_.push_back(tensor(input, first, count));
    }
    const char* wanted = output_.c_str();
    const std::vector<Ort::Value> outputs =
        session_.Run(no_options_, pointers_.data(), values_.data(), values_.size(), &wanted, 1);
    if (width_ == 0) {
      const auto info = outputs[0].GetTensorTypeAndShapeInfo();
      width_ = static_cast<Index>(info.GetElementCount()) / count;
      is_wide_ = info.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE;
    }
    const Index last = count * width_ - 1;
    return is_wide_ ? outputs[0].GetTensorData<double>()[last]
                    : outputs[0].GetTensorData<float>()[last];
  }

 private:
  struct Input {
    std::vector<Index> shape;
    const char* const* texts = nullptr;
    double* numbers = nullptr;
    float* encoded = nullptr;
  };

  Ort::Value tensor(const Input& input, Index first, Index count) {
    const auto view = [&](auto* values, Index width) {
      return Ort::Value::CreateTensor(memory_, values + first * width, count * width,
                                      input.shape.data(), input.shape.size());
    };
    if (input.texts == nullptr) {
      return input.numbers != nullptr ? view(input.numbers, 1)
                                      : view(input.encoded, input.shape[1]);
    }
    Ort::Value texts = Ort::Value::CreateTensor(allocator_, input.shape.data(), input.shape.size(),
                                                ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING);
    texts.FillStringTensor(input.texts + first, count);
    return texts;
  }

  Ort::Session session_;
  std::vector<std::string> names_;
  std::string output_;
  std::vector<const char*> pointers_;
  std::vector<Input> inputs_;
  std::vector<Ort::Value> values_;
  Ort::RunOptions no_options_{nullptr};
  Ort::MemoryInfo memory_ = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  Ort::AllocatorWithDefaultOptions allocator_;
  Index width_ = 0;
  bool is_wide_ = false;
};

double microseconds_a_call(const Contestant& contestant, Index count) {
  using Clock = std::chrono::steady_clock;
  // The last one's threads spin for a while.
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  contestant(0, count);
  const Clock::time_point start = Clock::now();
  for (Index calls = 1;; ++calls) {
    contestant(calls * count % all_rows, count);
    if (const std::chrono::duration<double, std::micro> spent = Clock::now() - start;
        spent > std::chrono::milliseconds(60)) {
      return spent.count() / static_cast<double>(calls);
    }
  }
}

void race(const std::vector<Contestant>& contestants, Index count) {
  constexpr int rounds = 7;
  const double ours = contestants[0](0, count);
  std::vector<std::vector<double>> times(contestants.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < contestants.size(); ++i) {
      if (!(std::abs(contestants[i](0, count) - ours) <= 1e-4 * std::max(std::abs(ours), 1.0))) {
        throw std::runtime_error("the answers differ");
      }
      times[i].push_back(microseconds_a_call(contestants[i], count));
    }
  }
  for (std::vector<double>& own : times) {
    std::ranges::sort(own);
    fmt::print(" {:.{}f} |", own[rounds / 2], count == 1 ? 1 : 0);
  }
  fmt::print("\n");
}

}  // namespace

int main(int count, char** words) {
  if (count < 4) {
    return 2;
  }
  Rows rows(words[1], words[2]);
  const Ort::Env environment;
  for (const Index batch : {Index{1}, all_rows}) {
    for (const int threads : {1, 2}) {
      std::vector<Contestant> contestants{of_library(words[1], rows, threads)};
      for (const char* file : std::span(words + 3, words + count)) {
        contestants.emplace_back(std::bind_front(
            &Runtime::answer, std::make_shared<Runtime>(environment, file, rows, threads)));
      }
      fmt::print("| {} | {} | {} |", words[1], batch, threads);
      race(contestants, batch);
    }
  }
}
