#include <fstream>
#include <netkiln/plugin.hpp>
#include <sstream>

// A format that netkiln knows nothing of: each line is a label, and then number:value for each of
// three features that is not zero.
struct SvmLight : netkiln::Dataset {
  netkiln::Path path;

  static void describe(netkiln::Spec<SvmLight>& spec) {
    spec.summary("Sparse rows of three features.");
    spec.option("path", &SvmLight::path, "The file.").required();
  }

  Claim claims(const netkiln::FileStart& file) const override {
    return file.ending == ".svm" ? Claim::yes : Claim::no;
  }

  netkiln::Data load(const netkiln::DataRequest& /*request*/) const override {
    netkiln::Data data;
    std::ifstream file(path.text);
    for (std::string line; std::getline(file, line);) {
      std::istringstream words(line);
      std::string label;
      words >> label;
      std::vector<float> row(3);
      char colon = 0;
      for (std::size_t number = 0; words >> number >> colon;) {
        words >> row.at(number - 1);
      }
      data.train.add(row, label);
    }
    return data;
  }
};

NETKILN_PLUGIN(registry) { registry.add<SvmLight>("svmlight"); }
