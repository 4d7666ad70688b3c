#pragma once

#include <memory>
#include <netkiln/onnx.hpp>
#include <netkiln/option_traits.hpp>
#include <set>

#include "support/safetensors.hpp"

namespace onnx {
class ModelProto;
}

namespace netkiln {

/// The types of a tensor's elements, by ONNX's own numbers.
enum class OnnxType { f32 = 1, i64 = 7, text = 8, f64 = 11 };

/// An ONNX model written part by part.
class OnnxGraph final : public OnnxNode {
 public:
  explicit OnnxGraph(const std::string& name);
  ~OnnxGraph() override;

  void add_input(const std::string& name, const Shape& row, OnnxType type);
  bool has_input(const std::string& name) const { return input_names_.contains(name); }
  /// The rows, with one of `filler` added if there are none: runtimes abort on an empty batch in
  /// some operators. The outputs lose that row again.
  std::string at_least_one_row(const std::string& rows, const Shape& row,
                               const std::string& filler = {});
  /// Makes `result` an output, of 64-bit numbers if it `is_wide`.
  void add_output(const std::string& name, const Shape& row, bool is_wide = false);
  /// The same for one whole number a row.
  void add_class_output(const std::string& name);
  /// Starts a layer, or any other part that names its operators.
  void begin(std::string name, std::vector<std::string> inputs,
             std::vector<NamedTensor> parameters = {}, std::string lengths = {});
  /// The output of the current part so far.
  const std::string& result() const { return result_; }
  std::string wide_constant(const std::vector<double>& values);
  std::string cast(const std::string& tensor, OnnxType type) {
    return add("Cast", {tensor}, {{"to", static_cast<Index>(type)}});
  }
  /// Gives the number that stands with each text, or 0 for any other.
  std::string look_up(const std::string& texts, const Entries<Index>& numbers);
  /// The file's bytes.
  std::string finish(const Entries<std::string>& metadata);

  const std::vector<std::string>& inputs() const override { return inputs_; }
  const std::string& lengths() const override { return lengths_; }
  std::vector<std::string> add_several(const std::string& type,
                                       const std::vector<std::string>& operands,
                                       const std::vector<OnnxAttribute>& attributes,
                                       int count) override;
  std::string parameter(int number) override;
  std::string constant(const Shape& shape, std::span<const float> values) override;
  std::string integers(const std::vector<Index>& values) override;

 private:
  std::string fresh_name(const std::string& kind);
  std::string given_rows_of(const std::string& rows);

  std::unique_ptr<onnx::ModelProto> model_;
  std::string part_;
  std::vector<std::string> inputs_;
  std::string lengths_;
  std::vector<NamedTensor> parameters_;
  std::set<std::string> input_names_;
  std::set<std::string> written_parameters_;
  std::string result_;
  /// Tensors: how many rows are added to the batch, and the positions of the given ones.
  std::string added_rows_;
  std::string given_rows_;
  int names_given_ = 0;
};

}  // namespace netkiln
