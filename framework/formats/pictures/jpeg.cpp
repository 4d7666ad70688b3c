#include <algorithm>
#include <array>
#include <cstdio>

#include "formats/pictures/decoders.hpp"

// These need <cstdio> before them, and this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace netkiln {
namespace {

/// Each scan costs a pass over the picture, and encoders write about ten.
constexpr int most_jpeg_scans = 500;

/// Sees each of libjpeg's warnings. Cameras leave harmless oddities, which are warnings, and so is
/// missing data, which is not harmless.
struct JpegReader {
  jpeg_decompress_struct jpeg = {};
  jpeg_error_mgr errors = {};
  jpeg_progress_mgr progress = {};
  std::jmp_buf exit = {};
  std::array<char, JMSG_LENGTH_MAX> failure = {"the file is cut short"};
  bool lacks_end = false;

  ~JpegReader() { jpeg_destroy_decompress(&jpeg); }

  static JpegReader& of(j_common_ptr jpeg) { return *static_cast<JpegReader*>(jpeg->client_data); }

  static void fail(j_common_ptr jpeg) {
    if (!of(jpeg).lacks_end) {
      jpeg->err->format_message(jpeg, of(jpeg).failure.data());
    }
    std::longjmp(of(jpeg).exit, 1);
  }

  static void hear(j_common_ptr jpeg, int level) {
    const int code = level < 0 ? jpeg->err->msg_code : 0;
    bool& lacks_end = of(jpeg).lacks_end;
    lacks_end = lacks_end || code == JWRN_JPEG_EOF;
    // Bytes to spare where the end should be are filling, as after a download that stopped.
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_ARITH_BAD_CODE ||
        code == JWRN_MUST_RESYNC || (code == JWRN_EXTRANEOUS_DATA && lacks_end)) {
      fail(jpeg);
    }
  }

  static void count_scans(j_common_ptr jpeg) {
    if (of(jpeg).jpeg.input_scan_number > most_jpeg_scans) {
      of(jpeg).failure = {"it has more than 500 scans"};
      std::longjmp(of(jpeg).exit, 1);
    }
  }

  /// A file that is cut between two scans gives no warning but that of its end. Nor does
  /// arithmetic coding, wherever it is cut.
  bool may_lack_scans() const {
    for (int i = 0; i < jpeg.num_components; ++i) {
      if (jpeg.comp_info[i].quant_table == nullptr ||
          (jpeg.progressive_mode != 0 && std::ranges::count(jpeg.coef_bits[i], 0) < DCTSIZE2)) {
        return true;
      }
    }
    return jpeg.arith_code != 0;
  }

  std::string_view marker(std::string_view start) const {
    for (jpeg_saved_marker_ptr saved = jpeg.marker_list; saved != nullptr; saved = saved->next) {
      const std::string_view bytes(reinterpret_cast<const char*>(saved->data), saved->data_length);
      if (bytes.starts_with(start)) {
        return bytes;
      }
    }
    return {};
  }
};

}  // namespace

Picture decode_jpeg(const PictureFile& file) {
  JpegReader reader;
  jpeg_decompress_struct& jpeg = reader.jpeg;
  jpeg.client_data = &reader;
  jpeg.err = jpeg_std_error(&reader.errors);
  reader.errors.error_exit = JpegReader::fail;
  reader.errors.emit_message = JpegReader::hear;
  reader.progress.progress_monitor = JpegReader::count_scans;
  Picture picture;
  int orientation = 1;
  bool may_lack_scans = false;
  const bool is_read = returns(reader.exit, [&] {
    jpeg_create_decompress(&jpeg);
    jpeg.progress = &reader.progress;
    jpeg_mem_src(&jpeg, file.data(), file.bytes.size());
    jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&jpeg, TRUE);
    if (jpeg.out_color_space == JCS_UNKNOWN) {
      throw file.unsupported("a JPEG of " + std::to_string(jpeg.num_components) + " channels");
    }
    orientation = orientation_in(reader.marker("Exif"), reader.marker("http://ns.adobe.com/xap/"));
    picture = file.blank(jpeg.image_height, jpeg.image_width, jpeg.num_components);
    jpeg_start_decompress(&jpeg);
    while (jpeg.output_scanline < jpeg.output_height) {
      JSAMPROW row = &picture.pixels[jpeg.output_scanline * picture.width * picture.channels];
      jpeg_read_scanlines(&jpeg, &row, 1);
    }
    may_lack_scans = reader.may_lack_scans();
    jpeg_finish_decompress(&jpeg);
  });
  const int code = reader.errors.msg_code;
  if (!is_read && (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED)) {
    throw file.unsupported("a lossless or 12-bit JPEG");
  }
  if (!is_read || (reader.lacks_end && may_lack_scans)) {
    throw file.damaged(reader.failure.data());
  }
  if (picture.channels == 4) {
    blend_last_channel(picture, 0);  // JPEG stores the inks inverted.
  }
  return upright(std::move(picture), orientation);
}

}  // namespace netkiln
