#include <webp/demux.h>

#include <algorithm>
#include <memory>

#include "formats/pictures/decoders.hpp"

namespace netkiln {
namespace {

std::string_view webp_chunk(const WebPDemuxer* chunks, const char* name) {
  WebPChunkIterator found{};
  WebPDemuxGetChunk(chunks, name, 1, &found);
  const std::string_view bytes(reinterpret_cast<const char*>(found.chunk.bytes), found.chunk.size);
  WebPDemuxReleaseChunkIterator(&found);
  return bytes;
}

}  // namespace

Picture decode_webp(const PictureFile& file) {
  int width = 0;
  int height = 0;
  if (WebPGetInfo(file.data(), file.bytes.size(), &width, &height) == 0) {
    throw file.damaged("its header is cut short or corrupt");
  }
  Picture picture = file.blank(height, width, 4);
  // This decoder takes a still picture for an animation of one frame.
  const WebPData data{file.data(), file.bytes.size()};
  const std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  WebPAnimInfo canvas{};
  std::uint8_t* frame = nullptr;
  int time = 0;
  if (!decoder || WebPAnimDecoderGetInfo(decoder.get(), &canvas) == 0 ||
      canvas.canvas_width != picture.width || canvas.canvas_height != picture.height ||
      WebPAnimDecoderGetNext(decoder.get(), &frame, &time) == 0) {
    throw file.damaged("the file is cut short or corrupt");
  }
  std::copy_n(frame, picture.pixels.size(), picture.pixels.begin());
  picture.has_more = canvas.frame_count > 1;
  const WebPDemuxer* chunks = WebPAnimDecoderGetDemuxer(decoder.get());
  return upright(std::move(picture),
                 orientation_in(webp_chunk(chunks, "EXIF"), webp_chunk(chunks, "XMP ")));
}

}  // namespace netkiln
