#include <fstream>
#include <netkiln/plugin.hpp>

struct TypeName : netkiln::Logger {
  int digits = 4;
  std::ofstream file;

  static void describe(netkiln::Spec<TypeName>& spec) {
    spec.summary("Writes each record as a line of text in the run's folder.");
    spec.option("digits", &TypeName::digits, "Significant digits.").at_least(1).at_most(17);
  }

  // A resumed run hands over what was logged up to its checkpoint, so the file starts afresh.
  void open(const netkiln::LogStart& start) override {
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(start.folder + "/type_name.log");
    file.precision(digits);
    for (const netkiln::Record& record : start.history) {
      write(record);
    }
  }

  void write(const netkiln::Record& record) override {
    file << "step " << record.step << ' ' << record.split;
    for (const auto& [name, value] : record.values) {
      file << ' ' << name << '=' << value;
    }
    file << std::endl;
  }

  void close() override { file.close(); }
};

NETKILN_PLUGIN(registry) { registry.add<TypeName>("type_name"); }
