#pragma once

#include <memory>
#include <netkiln/onnx.hpp>
#include <netkiln/option_traits.hpp>

#include "support/safetensors.hpp"

namespace onnx {
class ModelProto;
}

namespace netkiln {

/// An ONNX model with one input and one output, written part by part.
class OnnxGraph final : public OnnxNode {
 public:
  static constexpr const char* input_name = "input";

  OnnxGraph(const std::string& name, const Shape& input);
  ~OnnxGraph() override;

  /// Starts a layer, or any other part that names its operators.
  void begin(std::string name, std::vector<std::string> inputs,
             std::vector<NamedTensor> parameters = {});
  /// The output of the current part so far.
  const std::string& result() const { return result_; }
  /// The file's bytes, with `result` as the output.
  std::string finish(const Shape& output, const Entries<std::string>& metadata);

  using OnnxNode::add;
  const std::vector<std::string>& inputs() const override { return inputs_; }
  std::string add(const std::string& type, const std::vector<std::string>& operands,
                  const std::vector<OnnxAttribute>& attributes) override;
  std::string parameter(int number) override;
  std::string constant(const Shape& shape, std::span<const float> values) override;
  std::string integers(const std::vector<Index>& values) override;

 private:
  std::string fresh_name(const std::string& kind);

  std::unique_ptr<onnx::ModelProto> model_;
  std::string part_;
  std::vector<std::string> inputs_;
  std::vector<NamedTensor> parameters_;
  std::vector<bool> parameter_written_;
  std::string result_;
  int names_given_ = 0;
};

}  // namespace netkiln
