#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct NpyDataset : ArrayFiles {
  static void describe(Spec<NpyDataset>& spec) {
    spec.summary("Inputs and targets in separate files from numpy.save.");
    describe_files(spec);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_npy, registry) { registry.add<netkiln::NpyDataset>("npy"); }
