#include <netkiln/labelled_texts.hpp>

namespace netkiln {
namespace {

struct TextFolderDataset : Dataset, LabelledTextOptions {
  static void describe(Spec<TextFolderDataset>& spec) {
    spec.summary("Text files in a folder for each class. Each file is a row of the input `text`.");
    describe_texts(spec, "Holds the classes' folders, or train, val and test that do.");
  }

  /// What others may read too comes here only from a model that was trained on such folders.
  Claim claims(const FileStart& file) const override {
    if (file.is_folder && holds_folders_of_texts(file.path)) {
      return Claim::yes;
    }
    return file.is_folder || file.ending == ".txt" ? Claim::maybe : Claim::no;
  }

  RawData open(const DataRequest& request) const override {
    return read_text_folders(*this, request);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_text_folder, registry) {
  registry.add<netkiln::TextFolderDataset>("text_folder");
}
