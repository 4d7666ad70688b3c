#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct ImageFolderDataset : Dataset, ImageOptions {
  Path path;
  Path validation_path;
  Path test_path;

  static void describe(Spec<ImageFolderDataset>& spec) {
    using Self = ImageFolderDataset;
    spec.summary("PNG, JPEG, TIFF, BMP or WebP images in a folder for each class, scaled to 0..1.");
    spec.option("path", &Self::path, "Holds the classes' folders, or train, val and test that do.")
        .required();
    spec.option("validation_path", &Self::validation_path, "A validation set, laid out the same.");
    spec.option("test_path", &Self::test_path, "A test set, laid out the same.");
    describe_pictures(spec);
  }

  void validate() const override { validate_pictures(); }

  Claim claims(const FileStart& file) const override {
    return file.is_folder ? Claim::maybe
                          : (starts_like_picture(file.bytes) ? Claim::yes : Claim::no);
  }

  RawData open(const DataRequest& request) const override {
    return read_image_folders(path.text, validation_path.text, test_path.text, *this, request);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_image_folder, registry) {
  registry.add<netkiln::ImageFolderDataset>("image_folder");
}
