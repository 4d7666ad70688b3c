#include "formats/arrays.hpp"
#include "formats/messages.hpp"

namespace netkiln {

Data ArrayOptions::apply(Data data) const {
  data.scale = scale;
  for (Examples* examples : {&data.train, &data.validation, &data.test}) {
    if (examples->rows() == 0) {
      continue;
    }
    const std::string rows =
        ", but those of " + examples->source + " are " + examples->shape.text();
    if (channels_first && examples->shape.rank() != 3) {
      throw InputError::in_option("channels_first", "this needs rows with three axes" + rows,
                                  "leave it out");
    }
    if (standardize && examples->shape.rank() != 1) {
      throw InputError::in_option("standardize", "this needs flat rows" + rows, "use 'scale'");
    }
    if (channels_first) {
      move_channels_last(*examples);
    }
    if (standardize) {
      make_table(*examples);
    }
  }
  return data;
}

void ArrayFiles::validate() const {
  const auto require_pair = [](const std::string& set, const Path& first, const Path& second) {
    if (first.empty() != second.empty()) {
      throw InputError::in_option(set + (first.empty() ? "_targets" : "_inputs"),
                                  "'" + set + "_inputs' and '" + set + "_targets' go together",
                                  "give both or neither");
    }
  };
  require_pair("validation", validation_inputs, validation_targets);
  require_pair("test", test_inputs, test_targets);
}

Data ArrayFiles::load(const DataRequest& /*request*/) const {
  const auto read = [](const Path& first, const Path& second) {
    return first.empty() ? Examples() : read_arrays(first.text, second.text);
  };
  return apply({.train = read(inputs, targets),
                .validation = read(validation_inputs, validation_targets),
                .test = read(test_inputs, test_targets)});
}

}  // namespace netkiln
