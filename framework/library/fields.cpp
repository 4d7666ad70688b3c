#include "library/fields.hpp"

#include "predict/given_rows.hpp"

namespace netkiln {
namespace {

using Texts = std::span<const std::string>;

netkiln_kind public_kind(Column::Kind kind) {
  switch (kind) {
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

Fields Fields::of_inputs(const OpenModel& model) {
  Fields fields;
  for (const Column& column : model.inputs()) {
    const netkiln_kind kind = public_kind(column.kind);
    const bool has_shape = kind == NETKILN_ARRAY || kind == NETKILN_SEQUENCE;
    fields.add(input_name(column), kind, has_shape ? column.shape.dims : std::span<const Index>(),
               kind == NETKILN_CATEGORY ? column.texts : Texts());
  }
  return fields;
}

Fields Fields::of_outputs(const OpenModel& model) {
  Fields fields;
  const Network& network = model.predictor().network;
  for (const AnswerPart& part : model.parts()) {
    const Head& head = network.heads[part.output];
    const std::string name = head.meaning == Head::Meaning::values
                                 ? network.model.output_name(part.output)
                                 : (head.name().empty() ? "prediction" : head.name());
    const netkiln_kind of_numbers = part.shape.size() == 1 ? NETKILN_NUMBER : NETKILN_ARRAY;
    fields.add(name, part.labels != nullptr ? NETKILN_CATEGORY : of_numbers, part.shape.dims,
               part.labels != nullptr ? *part.labels : Texts());
  }
  return fields;
}

Fields Fields::of_columns(const std::vector<AnswerColumn>& columns) {
  Fields fields;
  for (const AnswerColumn& column : columns) {
    fields.add(column.name, public_kind(column.kind), {}, column.labels);
  }
  return fields;
}

void Fields::add(const std::string& name, netkiln_kind kind, std::span<const Index> shape,
                 std::span<const std::string> labels) {
  std::vector<const char*>& texts = labels_.emplace_back();
  for (const std::string& label : labels) {
    texts.push_back(label.c_str());
  }
  fields_.push_back({names_.emplace_back(name).c_str(), kind, shape.size(), shape.data(),
                     texts.size(), texts.data()});
}

}  // namespace netkiln
