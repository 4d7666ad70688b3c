#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct NpzDataset : Dataset, ArrayOptions {
  Path path;
  Path test_path;

  static void describe(Spec<NpzDataset>& spec) {
    spec.summary("NumPy arrays x_train and y_train, and optionally x_val, y_val, x_test, y_test.");
    spec.option("path", &NpzDataset::path, "A file from numpy.savez or savez_compressed.")
        .required();
    spec.option("test_path", &NpzDataset::test_path,
                "Another file, with x_test and y_test, or x and y.");
    describe_arrays(spec);
  }

  Data load(const DataRequest& /*request*/) const override {
    return apply(read_npz(path.text, test_path.text));
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_npz, registry) { registry.add<netkiln::NpzDataset>("npz"); }
