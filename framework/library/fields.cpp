#include "library/fields.hpp"

#include "predict/given_rows.hpp"

namespace netkiln {
namespace {

netkiln_kind public_kind(const Column& column) {
  switch (column.kind) {
    case Column::Kind::number:
      return NETKILN_NUMBER;
    case Column::Kind::date:
      return NETKILN_DATE;
    case Column::Kind::time:
      return NETKILN_TIME;
    case Column::Kind::text:
      return NETKILN_CATEGORY;
    case Column::Kind::prose:
      return NETKILN_PROSE;
    case Column::Kind::sequence:
      return NETKILN_SEQUENCE;
    case Column::Kind::array:
      break;
  }
  return NETKILN_ARRAY;
}

}  // namespace

Fields::Fields(const OpenModel& model) {
  using Texts = std::span<const std::string>;
  for (const Column& column : model.inputs()) {
    const netkiln_kind kind = public_kind(column);
    const bool has_shape = kind == NETKILN_ARRAY || kind == NETKILN_SEQUENCE;
    inputs.push_back(field(input_name(column), kind,
                           has_shape ? column.shape.dims : std::span<const Index>(),
                           kind == NETKILN_CATEGORY ? column.texts : Texts()));
  }
  const Network& network = model.predictor().network;
  for (const AnswerPart& part : model.parts()) {
    const Head& head = network.heads[part.output];
    const std::string name = head.meaning == Head::Meaning::values
                                 ? network.model.output_name(part.output)
                                 : (head.name().empty() ? "prediction" : head.name());
    const netkiln_kind of_numbers = part.shape.size() == 1 ? NETKILN_NUMBER : NETKILN_ARRAY;
    outputs.push_back(field(name, part.labels != nullptr ? NETKILN_CATEGORY : of_numbers,
                            part.shape.dims, part.labels != nullptr ? *part.labels : Texts()));
  }
}

netkiln_field Fields::field(const std::string& name, netkiln_kind kind,
                            std::span<const Index> shape, std::span<const std::string> labels) {
  std::vector<const char*>& texts = labels_.emplace_back();
  for (const std::string& label : labels) {
    texts.push_back(label.c_str());
  }
  return {names_.emplace_back(name).c_str(),
          kind,
          shape.size(),
          shape.data(),
          texts.size(),
          texts.data()};
}

}  // namespace netkiln
