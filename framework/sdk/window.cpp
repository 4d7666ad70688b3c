#include <netkiln/window.hpp>

namespace netkiln {
namespace {

void check_image_size(const std::string& role, const Shape& image) {
  if (image.size() > Window::largest_tensor) {
    throw InputError(
        "its " + role + " is " + image.text() + ", over the limit of 500 million values an image",
        "use smaller images or fewer channels");
  }
}

}  // namespace

Pair Window::span() const {
  return {(kernel.height - 1) * dilation.height + 1, (kernel.width - 1) * dilation.width + 1};
}

void Window::pad_to_keep_size() {
  const Pair covered = span();
  before = {(covered.height - 1) / 2, (covered.width - 1) / 2};
  after = {covered.height / 2, covered.width / 2};
}

Shape Window::output(const Shape& image, Index channels) const {
  check_image_size("input", image);
  const Pair covered = span();
  const Pair padded{before.height + image[0] + after.height, before.width + image[1] + after.width};
  if (covered.height > padded.height || covered.width > padded.width) {
    const bool pads = after != Pair{};
    throw InputError::in_option(
        "kernel",
        "its kernel covers " + Shape{covered.height, covered.width}.text() + ", but its input is " +
            image.text() +
            (pads ? ", or " + Shape{padded.height, padded.width}.text() + " with padding" : ""),
        "use a smaller kernel or more padding, or shrink the image less in the layers above");
  }
  Shape result{(padded.height - covered.height) / stride.height + 1,
               (padded.width - covered.width) / stride.width + 1, channels};
  check_image_size("output", result);
  return result;
}

std::vector<OnnxAttribute> Window::onnx_attributes() const {
  return {{"kernel_shape", std::vector{kernel.height, kernel.width}},
          {"strides", std::vector{stride.height, stride.width}},
          {"pads", std::vector{before.height, before.width, after.height, after.width}}};
}

}  // namespace netkiln
