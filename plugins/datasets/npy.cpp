#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct NpyDataset : ArrayFiles {
  static void describe(Spec<NpyDataset>& spec) {
    spec.summary("Inputs and targets in separate files from numpy.save.");
    describe_files(spec);
  }

  Claim claims(const FileStart& file) const override {
    return file.bytes.starts_with("\x93NUMPY") ? Claim::yes : Claim::no;
  }

  RawData open(const DataRequest& request) const override { return read_files(request); }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_npy, registry) { registry.add<netkiln::NpyDataset>("npy"); }
