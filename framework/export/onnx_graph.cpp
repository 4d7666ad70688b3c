#include "export/onnx_graph.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace netkiln {
namespace {

constexpr int onnx_opset = 17;
constexpr int onnx_ir_version = 8;
constexpr const char* onnx_ml_domain = "ai.onnx.ml";
constexpr int onnx_ml_opset = 2;

void declare_batch(onnx::ValueInfoProto& value, const std::string& name, const Shape& row,
                   onnx::TensorProto::DataType element) {
  value.set_name(name);
  auto& type = *value.mutable_type()->mutable_tensor_type();
  type.set_elem_type(element);
  type.mutable_shape()->add_dim()->set_dim_param("batch");
  for (const Index extent : row.dims) {
    type.mutable_shape()->add_dim()->set_dim_value(extent);
  }
}

template <class T>
void add_initializer(onnx::GraphProto& graph, const std::string& name, const Shape& shape,
                     std::span<const T> values) {
  static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");
  if (shape.size() != std::ssize(values)) {
    throw std::invalid_argument("the ONNX constant '" + name + "' does not fill " + shape.text());
  }
  onnx::TensorProto& tensor = *graph.add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(
      std::is_same_v<T, float>
          ? onnx::TensorProto::FLOAT
          : (std::is_same_v<T, double> ? onnx::TensorProto::DOUBLE : onnx::TensorProto::INT64));
  for (const Index extent : shape.dims) {
    tensor.add_dims(extent);
  }
  tensor.set_raw_data(values.data(), values.size_bytes());
}

struct AttributeWriter {
  onnx::AttributeProto& attribute;

  void operator()(Index value) const {
    attribute.set_type(onnx::AttributeProto::INT);
    attribute.set_i(value);
  }
  void operator()(float value) const {
    attribute.set_type(onnx::AttributeProto::FLOAT);
    attribute.set_f(value);
  }
  void operator()(const std::string& value) const {
    attribute.set_type(onnx::AttributeProto::STRING);
    attribute.set_s(value);
  }
  void operator()(const std::vector<Index>& values) const {
    attribute.set_type(onnx::AttributeProto::INTS);
    for (const Index value : values) {
      attribute.add_ints(value);
    }
  }
};

}  // namespace

OnnxGraph::OnnxGraph(const std::string& name) : model_(std::make_unique<onnx::ModelProto>()) {
  model_->set_ir_version(onnx_ir_version);
  model_->add_opset_import()->set_version(onnx_opset);
  model_->set_producer_name("netkiln");
  model_->set_producer_version(NETKILN_VERSION);
  model_->mutable_graph()->set_name(name);
}

OnnxGraph::~OnnxGraph() = default;

void OnnxGraph::add_input(const std::string& name, const Shape& row, OnnxType type) {
  input_names_.insert(name);
  declare_batch(*model_->mutable_graph()->add_input(), name, row,
                static_cast<onnx::TensorProto::DataType>(type));
}

std::string OnnxGraph::at_least_one_row(const std::string& rows, const Shape& row,
                                        const std::string& filler) {
  if (added_rows_.empty()) {
    const std::string count = add("Shape", {rows}, {{"end", Index{1}}});
    const auto single = [this](const std::string& list) { return add("Squeeze", {list}); };
    given_rows_ = add("Range", {single(integers({0})), single(count), single(integers({1}))});
    added_rows_ = cast(add("Equal", {count, integers({0})}), OnnxType::i64);
  }
  // Pad takes what comes before each axis, and then what comes after each.
  std::vector<Index> is_batch_end(2 * (row.rank() + 1));
  is_batch_end[row.rank() + 1] = 1;
  std::vector operands{rows, add("Mul", {added_rows_, integers(is_batch_end)})};
  if (!filler.empty()) {
    operands.push_back(add("Squeeze", {filler}));
  }
  std::vector<Index> extents = row.dims;
  extents.insert(extents.begin(), -1);
  return reshaped(add("Pad", operands), extents);
}

std::string OnnxGraph::given_rows_of(const std::string& rows) {
  return add("Gather", {rows, given_rows_});
}

void OnnxGraph::add_output(const std::string& name, const Shape& row, bool is_wide) {
  given_rows_of(result_);
  onnx::GraphProto& graph = *model_->mutable_graph();
  declare_batch(*graph.add_output(), name, row,
                is_wide ? onnx::TensorProto::DOUBLE : onnx::TensorProto::FLOAT);
  graph.mutable_node(graph.node_size() - 1)->set_output(0, name);
}

void OnnxGraph::add_class_output(const std::string& name) {
  given_rows_of(cast(result_, OnnxType::i64));
  onnx::GraphProto& graph = *model_->mutable_graph();
  declare_batch(*graph.add_output(), name, {1}, onnx::TensorProto::INT64);
  graph.mutable_node(graph.node_size() - 1)->set_output(0, name);
}

void OnnxGraph::begin(std::string name, std::vector<std::string> inputs,
                      std::vector<NamedTensor> parameters, std::string lengths) {
  lengths_ = std::move(lengths);
  part_ = std::move(name);
  inputs_ = std::move(inputs);
  parameters_ = std::move(parameters);
  result_ = inputs_.front();
}

std::string OnnxGraph::fresh_name(const std::string& kind) {
  return part_ + '/' + kind + '_' + std::to_string(names_given_++);
}

std::vector<std::string> OnnxGraph::add_several(const std::string& type,
                                                const std::vector<std::string>& operands,
                                                const std::vector<OnnxAttribute>& attributes,
                                                int count) {
  onnx::NodeProto& node = *model_->mutable_graph()->add_node();
  node.set_op_type(type);
  node.set_name(fresh_name(type));
  std::vector results{node.name()};
  while (std::ssize(results) < count) {
    results.push_back(fresh_name(type));
  }
  for (const std::string& result : results) {
    node.add_output(result);
  }
  for (const std::string& operand : operands) {
    node.add_input(operand);
  }
  for (const OnnxAttribute& attribute : attributes) {
    const AttributeWriter writer{*node.add_attribute()};
    writer.attribute.set_name(attribute.name);
    std::visit(writer, attribute.value);
  }
  result_ = results.back();
  return results;
}

std::string OnnxGraph::parameter(int number) {
  const NamedTensor& tensor = parameters_.at(number);
  if (written_parameters_.insert(tensor.name).second) {
    add_initializer<float>(*model_->mutable_graph(), tensor.name, tensor.shape, tensor.values);
  }
  return tensor.name;
}

std::string OnnxGraph::constant(const Shape& shape, std::span<const float> values) {
  std::string name = fresh_name("constant");
  add_initializer(*model_->mutable_graph(), name, shape, values);
  return name;
}

std::string OnnxGraph::integers(const std::vector<Index>& values) {
  std::string name = fresh_name("integers");
  add_initializer<Index>(*model_->mutable_graph(), name, {std::ssize(values)}, values);
  return name;
}

std::string OnnxGraph::wide_constant(const std::vector<double>& values) {
  std::string name = fresh_name("constant");
  add_initializer<double>(*model_->mutable_graph(), name, {std::ssize(values)}, values);
  return name;
}

std::string OnnxGraph::look_up(const std::string& texts, const Entries<Index>& numbers) {
  if (model_->opset_import_size() == 1) {
    onnx::OperatorSetIdProto& set = *model_->add_opset_import();
    set.set_domain(onnx_ml_domain);
    set.set_version(onnx_ml_opset);
  }
  std::vector<Index> values(numbers.size());
  std::ranges::transform(numbers, values.begin(), &Entries<Index>::value_type::second);
  add("LabelEncoder", {texts}, {{"values_int64s", values}, {"default_int64", Index{0}}});
  onnx::NodeProto& node = *model_->mutable_graph()->mutable_node()->rbegin();
  node.set_domain(onnx_ml_domain);
  onnx::AttributeProto& keys = *node.add_attribute();
  keys.set_name("keys_strings");
  keys.set_type(onnx::AttributeProto::STRINGS);
  for (const auto& entry : numbers) {
    keys.add_strings(entry.first);
  }
  return result_;
}

std::string OnnxGraph::finish(const Entries<std::string>& metadata) {
  for (const auto& [key, text] : metadata) {
    onnx::StringStringEntryProto& entry = *model_->add_metadata_props();
    entry.set_key(key);
    entry.set_value(text);
  }
  return model_->SerializeAsString();
}

}  // namespace netkiln
