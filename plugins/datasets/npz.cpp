#include <algorithm>
#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct NpzDataset : Dataset, ArrayOptions, ArrayNames {
  Path path;
  Path test_path;
  bool targets_as_inputs = false;

  static void describe(Spec<NpzDataset>& spec) {
    spec.summary("NumPy arrays x_train and y_train, and optionally x_val, y_val, x_test, y_test.");
    spec.option("path", &NpzDataset::path, "A file from numpy.savez or savez_compressed.")
        .required();
    spec.option("test_path", &NpzDataset::test_path,
                "Another file, with x_test and y_test, or x and y.");
    spec.option(
        "inputs", &NpzDataset::inputs,
        "Names in place of x, each an input of the model: `a` reads a_train, a_val and a_test.");
    spec.option("targets", &NpzDataset::targets,
                "Names in place of y, each a target. Among several, NaN is a missing one.");
    spec.option("targets_as_inputs", &NpzDataset::targets_as_inputs,
                "Lets a target be an input too, for a model in which only other heads read it.");
    describe_arrays(spec);
  }

  void validate() const override {
    using Names = std::vector<std::string>;
    const Names read = inputs.empty() ? Names{"x"} : inputs;
    for (const std::string& name : targets.empty() ? Names{"y"} : targets) {
      if (!targets_as_inputs && std::ranges::count(read, name) > 0) {
        throw InputError::in_option(
            inputs.empty() ? "targets" : "inputs",
            "the target '" + name + "' is also an input, so the model would be given its answer",
            "take it out of one list; a head learns an input with 'target: " +
                (inputs.empty() ? "input" : name) +
                "'; if only other heads read it, set dataset.targets_as_inputs=true");
      }
    }
  }

  Claim claims(const FileStart& file) const override {
    return file.bytes.starts_with("PK\3\4") && file.bytes.find(".npy") < 512 ? Claim::yes
                                                                             : Claim::no;
  }

  RawData open(const DataRequest& request) const override {
    return read_with(request, [this](const ArrayRequest& reading) {
      return read_npz(path.text, test_path.text, *this, reading);
    });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_npz, registry) { registry.add<netkiln::NpzDataset>("npz"); }
