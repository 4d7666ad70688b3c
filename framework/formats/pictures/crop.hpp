#pragma once

#include "formats/picture.hpp"
#include "weights/image_form.hpp"

namespace netkiln {

/// Writes the three channels of a flattened picture, resized and cropped. They are Pillow's bytes.
void crop_picture(Picture picture, const ImageForm& form, std::uint8_t* pixels);

}  // namespace netkiln
