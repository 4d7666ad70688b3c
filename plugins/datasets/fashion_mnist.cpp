#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct FashionMnistDataset : PublishedImages {
  FashionMnistDataset() {
    name = "fashion_mnist";
    hashes = {"c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
              "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
              "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
              "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34"};
    system_folder = "/usr/share/datasets/fashion-mnist";
    mirrors = {"https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
               "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"};
  }

  static void describe(Spec<FashionMnistDataset>& spec) {
    spec.summary(
        "Ten kinds of clothing: 60,000 training and 10,000 test images, 28×28×1, in 0..1.");
    describe_mirrors(spec);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_fashion_mnist, registry) {
  registry.add<netkiln::FashionMnistDataset>("fashion_mnist");
}
