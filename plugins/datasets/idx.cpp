#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct IdxDataset : ArrayFiles {
  static void describe(Spec<IdxDataset>& spec) {
    spec.summary("Inputs and targets in separate files of MNIST's format, gzipped or not.");
    describe_files(spec);
  }

  Data load(const DataRequest& request) const override {
    Data data = ArrayFiles::load(request);
    for (Examples* examples : {&data.train, &data.validation, &data.test}) {
      if (examples->shape.rank() == 2) {
        examples->shape.dims.push_back(1);  // A grey image has one channel.
      }
    }
    return data;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_idx, registry) { registry.add<netkiln::IdxDataset>("idx"); }
