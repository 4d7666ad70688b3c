#include "export/onnx_file.hpp"

#include <onnx/checker.h>
#include <onnx/shape_inference/implementation.h>

#include <cstring>
#include <stdexcept>

namespace netkiln::test {
namespace {

Shape row_shape(const onnx::ValueInfoProto& value) {
  const onnx::TensorShapeProto& shape = value.type().tensor_type().shape();
  if (shape.dim_size() < 2 || shape.dim(0).has_dim_value()) {
    throw std::runtime_error(value.name() + " has no free batch axis");
  }
  Shape row;
  for (int axis = 1; axis < shape.dim_size(); ++axis) {
    row.dims.push_back(shape.dim(axis).dim_value());
  }
  return row;
}

/// The declared output is checked against the inferred one, and then taken from the operators.
Shape inferred_output(onnx::ModelProto model) {
  const onnx::ShapeInferenceOptions strict(true, 1);
  onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(), strict);
  const std::string& last = model.graph().node().rbegin()->input(0);
  for (const onnx::ValueInfoProto& value : model.graph().value_info()) {
    if (value.name() == last) {
      return row_shape(value);
    }
  }
  return row_shape(model.graph().input(0));
}

}  // namespace

OnnxFile read_onnx(const std::string& bytes) {
  onnx::ModelProto model;
  if (!model.ParseFromString(bytes)) {
    throw std::runtime_error("it is not an ONNX file");
  }
  onnx::checker::check_model(model);
  OnnxFile file{model.opset_import(0).version(), row_shape(model.graph().input(0)),
                inferred_output(model)};
  for (const onnx::NodeProto& node : model.graph().node()) {
    file.operators.push_back(node.op_type());
  }
  for (const onnx::TensorProto& tensor : model.graph().initializer()) {
    if (tensor.data_type() == onnx::TensorProto::FLOAT) {
      std::vector<float>& values = file.constants[tensor.name()];
      values.resize(tensor.raw_data().size() / sizeof(float));
      std::memcpy(values.data(), tensor.raw_data().data(), tensor.raw_data().size());
    }
  }
  for (const onnx::StringStringEntryProto& entry : model.metadata_props()) {
    file.metadata[entry.key()] = entry.value();
  }
  return file;
}

}  // namespace netkiln::test
