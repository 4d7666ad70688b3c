#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct ImageFolderDataset : Dataset, ImageOptions {
  Path path;
  Path validation_path;
  Path test_path;

  static void describe(Spec<ImageFolderDataset>& spec) {
    using Self = ImageFolderDataset;
    spec.summary(
        "PNG, JPEG, TIFF, BMP or WebP pictures in a folder for each class, scaled to 0..1.");
    spec.option("path", &Self::path, "Holds the classes' folders, or train, val and test that do.")
        .required();
    spec.option("validation_path", &Self::validation_path, "A validation set, laid out the same.");
    spec.option("test_path", &Self::test_path, "A test set, laid out the same.");
    spec.option("size", &Self::size,
                "What pictures are resized to. By default their usual size, up to 64.")
        .at_least(1)
        .at_most(4096);
    spec.option("channels", &Self::channels, "1 for grey or 3 for colour. By default as they are.")
        .at_least(1)
        .at_most(3);
    spec.option("background", &Self::background,
                "The grey behind transparent pixels. By default white, unless that hides pictures.")
        .at_least(0)
        .at_most(255);
    spec.option("range", &Self::range,
                "The black and the white of 16-bit and float pictures. By default what they use.");
  }

  void validate() const override {
    if (channels == 2) {
      throw InputError::in_option("channels", "a picture cannot have 2 channels", "use 1 or 3");
    }
    if (!range.empty() && (range.size() != 2 || !(range[0] < range[1]))) {
      throw InputError::in_option("range", "a range is two numbers, the smaller first",
                                  "write it as [0, 4095]");
    }
  }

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
