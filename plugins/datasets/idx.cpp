#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct IdxDataset : ArrayFiles {
  static void describe(Spec<IdxDataset>& spec) {
    spec.summary("Inputs and targets in separate files of MNIST's format, gzipped or not.");
    describe_files(spec);
  }

  /// Two zeros, the type of the elements, and the count of axes.
  Claim claims(const FileStart& file) const override {
    const std::string& start = file.bytes;
    const bool is_idx =
        start.size() > 4 && start[0] == 0 && start[1] == 0 && start[2] >= 8 && start[2] <= 14;
    return is_idx ? Claim::yes : Claim::no;
  }

  RawData open(const DataRequest& request) const override {
    RawData data = read_files(request);
    for (RawRows* rows : {&data.train, &data.validation, &data.test}) {
      if (rows->count > 0 && rows->columns[0].shape.rank() == 2) {
        rows->columns[0].shape.dims.push_back(1);  // A grey image has one channel.
      }
    }
    return data;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_idx, registry) { registry.add<netkiln::IdxDataset>("idx"); }
