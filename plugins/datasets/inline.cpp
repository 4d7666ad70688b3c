#include <algorithm>
#include <netkiln/dataset.hpp>

namespace netkiln {
namespace {

/// Appends the numbers of one row, and returns its shape.
Shape append_inline_row(const Value& row, LongArray<double>& numbers) {
  if (!row.is_list()) {
    numbers.push_back(row.number());
    return {};
  }
  if (row.items.empty()) {
    throw InputError("this list is empty", "write its numbers", row.place);
  }
  Shape shape = append_inline_row(row.items[0], numbers);
  for (std::size_t i = 1; i < row.items.size(); ++i) {
    if (const Shape other = append_inline_row(row.items[i], numbers); other != shape) {
      throw InputError("this has the shape " + other.text() + ", but the first has " + shape.text(),
                       "give all rows the same shape", row.items[i].place);
    }
  }
  shape.dims.insert(shape.dims.begin(), std::ssize(row.items));
  return shape;
}

struct InlineDataset : Dataset {
  std::vector<Value> inputs;
  std::vector<Value> targets;

  static void describe(Spec<InlineDataset>& spec) {
    spec.summary("Rows that are written in the experiment itself.");
    spec.option("inputs", &InlineDataset::inputs, "A number or a list for each row.").required();
    spec.option("targets", &InlineDataset::targets, "A label, a number or a list for each row.")
        .required();
  }

  void validate() const override {
    if (inputs.empty() || inputs.size() != targets.size()) {
      throw InputError::in_option("targets",
                                  "there are " + std::to_string(inputs.size()) + " inputs and " +
                                      std::to_string(targets.size()) + " targets",
                                  "write at least one row, and one target for each");
    }
  }

  Data load(const DataRequest& request) const override {
    Data data;
    Examples& rows = data.train;
    LongArray<double> numbers;
    rows.shape = append_inline_row(Value::list(inputs), numbers);
    rows.shape.dims.erase(rows.shape.dims.begin());
    if (rows.shape.dims.empty()) {
      rows.shape = {1};
    }
    rows.inputs.assign(numbers.begin(), numbers.end());
    if (std::ranges::all_of(targets, &Value::is_scalar) &&
        request.reads(1) == TargetKind::classes) {
      for (const Value& target : targets) {
        rows.targets.push_back(static_cast<double>(rows.labels.size()));
        rows.labels.push_back(target.text);
      }
    } else {
      rows.target_width =
          append_inline_row(Value::list(targets), rows.targets).size() / rows.rows();
    }
    return data;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_inline, registry) { registry.add<netkiln::InlineDataset>("inline"); }
