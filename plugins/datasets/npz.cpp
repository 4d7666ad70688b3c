#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct NpzDataset : Dataset, ArrayOptions, ArrayNames {
  Path path;
  Path test_path;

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
    describe_arrays(spec);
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
