#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct TsDataset : Dataset {
  Path path;
  Path test_path;
  std::optional<Index> context;

  static void describe(Spec<TsDataset>& spec) {
    spec.summary("Sequences with a class or a number each, in the UCR and UEA archives' format.");
    spec.option("path", &TsDataset::path, "A .ts file, gzipped or not.").required();
    spec.option("test_path", &TsDataset::test_path, "A test set with the same channels.");
    spec.option("context", &TsDataset::context,
                "The most steps that count. By default those of the longest case.")
        .at_least(1)
        .at_most(longest_context);
  }

  Claim claims(const FileStart& file) const override {
    return !file.is_folder &&
                   (file.ending == ".ts" || file.bytes.find("@problemName") != std::string::npos)
               ? Claim::yes
               : Claim::no;
  }

  RawData open(const DataRequest& /*request*/) const override {
    return read_ts(path.text, test_path.text, context);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_ts, registry) { registry.add<netkiln::TsDataset>("ts"); }
