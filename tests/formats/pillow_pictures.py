"""Writes pictures of every kind here, or takes those that are named, and has Pillow decode them.

pillow/NAME holds floats: the height, the width, the channels and then the samples. One channel is
deep grey as it is stored, three are RGB and four are RGBA.
"""

import array
import io
import random
import struct
import sys
import zlib
from pathlib import Path

from PIL import Image, ImageOps, PngImagePlugin

WIDTH, HEIGHT = 21, 19
NOISE = random.Random(0).randbytes(8 * 32 * 32)
RGBA = Image.frombytes("RGBA", (WIDTH, HEIGHT), NOISE)
RGB = RGBA.convert("RGB")


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def png(width, height, bits, interlace, rows):
    """A grey one."""
    chunks = (b"IHDR" + struct.pack(">II5B", width, height, bits, 0, 0, 0, interlace),
              b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows)), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks)


def tiff(bits, samples, space, blocks, more, size=(WIDTH, HEIGHT)):
    """A big-endian one with its tags first. The blocks are tiles if `more` gives their size."""
    places, lengths = (324, 325) if 322 in more else (273, 279)
    tags = {256: [size[0]], 257: [size[1]], 258: [bits] * samples, 262: [space], 277: [samples],
            places: [400 + sum(map(len, blocks[:i])) for i in range(len(blocks))],
            lengths: [len(block) for block in blocks], **more}
    entries, values = b"", b""
    for tag, numbers in sorted(tags.items()):
        packed = struct.pack(f">{len(numbers)}H", *numbers)
        if len(packed) > 4:
            packed, values = struct.pack(">I", 14 + 12 * len(tags) + len(values)), values + packed
        entries += struct.pack(">HHI4s", tag, 3, len(numbers), packed)
    start = b"MM\0*" + struct.pack(">IH", 8, len(tags)) + entries + bytes(4) + values
    return start.ljust(400, b"\0") + b"".join(blocks)


def bmp(bits, compression, table, pixels, size=(WIDTH, HEIGHT)):
    start = 54 + len(table)
    return struct.pack("<2sIIIIiiHHI20x", b"BM", start + len(pixels), 0, start, 40, *size, 1, bits,
                       compression) + table + pixels


def pillows_own():
    modes = {mode: RGBA.convert(mode) for mode in ("1", "L", "LA", "RGB", "RGBA")}
    modes.update(P=RGB.quantize(100), CMYK=Image.frombytes("CMYK", RGB.size, NOISE))
    deep = Image.frombytes("I;16", RGB.size, NOISE)
    for mode, picture in modes.items():
        for ending, kind, written in (("png", "PNG", "1 L LA RGB RGBA P"), ("tif", "TIFF", mode),
                                      ("jpg", "JPEG", "L RGB CMYK"), ("webp", "WEBP", "RGB RGBA"),
                                      ("bmp", "BMP", "1 L RGB RGBA P")):
            if mode in written.split():
                yield f"{mode}.{ending}", saved(picture, kind)
        for codec in ("tiff_lzw", "packbits"):
            yield f"{mode}-{codec}.tif", saved(picture, "TIFF", compression=codec)
    yield "deep.png", saved(deep, "PNG")
    yield "deep.tif", saved(deep, "TIFF", compression="tiff_adobe_deflate")
    yield "signed.tif", saved(deep.convert("I").point(lambda x: x * 3 - 70000), "TIFF")
    yield "float.tif", saved(deep.convert("F").point(lambda x: x * 0.37 - 100), "TIFF")
    yield "fax.tif", saved(modes["1"], "TIFF", compression="group4")
    yield "jpeg.tif", saved(RGB.convert("YCbCr"), "TIFF", compression="jpeg")
    yield "lossless.webp", saved(RGBA, "WEBP", lossless=True)
    yield "progressive.jpg", saved(RGB, "JPEG", progressive=True)
    yield "clear-palette.png", saved(RGBA.quantize(50), "PNG")
    yield "clear-colour.png", saved(RGB, "PNG", transparency=RGB.getpixel((3, 3)))
    gamma = PngImagePlugin.PngInfo()
    gamma.add(b"gAMA", struct.pack(">I", 100000))
    yield "gamma.png", saved(modes["L"], "PNG", pnginfo=gamma)
    for kind in ("PNG", "TIFF", "WEBP"):
        yield f"pages.{kind}", saved(RGB, kind, save_all=True, append_images=[RGB.rotate(90)])
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        for ending, kind, picture in (("jpg", "JPEG", RGB), ("png", "PNG", deep),
                                      ("webp", "WEBP", RGB), ("tif", "TIFF", RGB)):
            yield f"turned{orientation}.{ending}", saved(picture, kind, exif=exif.tobytes())


def made_by_hand():
    passes = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2),
              (0, 1, 1, 2))
    yield "interlaced.png", png(WIDTH, HEIGHT, 16, 1, [
        b"".join(struct.pack(">H", 3000 * y + x) for x in range(left, WIDTH, across))
        for left, top, across, down in passes for y in range(top, HEIGHT, down)])
    # Four blocks of luma in a column take the place of four in a square.
    square = saved(RGB.resize((32, 32)), "JPEG", subsampling=2)
    yield "chroma.jpg", square.replace(b"\3\1\x22\0", b"\3\1\x14\0")
    tiles = [NOISE[i:i + 512] for i in range(4)]
    yield "tiles.tif", tiff(16, 1, 1, tiles, {322: [16], 323: [16]})
    yield "planes.tif", tiff(8, 3, 2, [band.tobytes() for band in RGB.split()], {284: [2]})
    yield "deep-colour.tif", tiff(16, 3, 2, [NOISE[:6 * WIDTH * HEIGHT]], {})
    yield "negative.tif", tiff(4, 1, 0, [NOISE[:11 * HEIGHT]], {})
    yield "premultiplied.tif", tiff(8, 4, 2, [RGBA.convert("RGBa").tobytes()], {338: [1]})
    yield "undeclared.tif", tiff(8, 4, 2, [RGBA.tobytes()], {})
    yield "runs.bmp", bmp(8, 1, NOISE[:1024], b"".join(
        bytes([WIDTH - 3, y, 0, 3, 7, 8, y + 9, 0, 0, 0]) for y in range(HEIGHT)) + b"\0\1")
    yield "short-runs.bmp", bmp(4, 2, NOISE[:64], b"".join(
        bytes([WIDTH - 4, 13 * y, 0, 4, 0x12, y, 0, 0]) for y in range(HEIGHT)) + b"\0\1")
    yield "top-down.bmp", bmp(4, 0, NOISE[:64], NOISE[:12 * HEIGHT], (WIDTH, -HEIGHT))
    yield "565.bmp", bmp(16, 3, struct.pack("<3I", 0xF800, 0x7E0, 0x1F), NOISE[:44 * HEIGHT])


def not_read():
    side = 16000
    yield "huge.png", png(side, side, 8, 0, [bytes(side)])
    yield "huge.jpg", saved(RGB, "JPEG").replace(struct.pack(">HH", HEIGHT, WIDTH),
                                                 struct.pack(">HH", side, side), 1)
    yield "huge.bmp", bmp(24, 0, b"", NOISE, (side, side))
    yield "huge.tif", tiff(8, 1, 1, [NOISE], {}, (side, side))
    webp = saved(RGB, "WEBP")
    yield "huge.webp", webp[:26] + struct.pack("<HH", side, side) + webp[30:]
    yield "bands.tif", tiff(8, 5, 1, [NOISE[:5 * WIDTH * HEIGHT]], {})
    yield "rgb_and_bands.tif", tiff(8, 6, 2, [bytes(6 * WIDTH * HEIGHT)], {338: [0, 0, 0]})
    yield "rgb_and_infrared.tif", tiff(8, 4, 2, [bytes(4 * WIDTH * HEIGHT)], {338: [0]})
    yield "other.gif", saved(RGB, "GIF")
    yield "other.ppm", saved(RGB, "PPM")


def decode(path):
    # From memory, as Pillow mistakes the size of a turned TIFF that it maps.
    picture = Image.open(io.BytesIO(path.read_bytes()))
    is_deep = picture.mode[0] in "IF"
    # It matches a PNG's transparent colour rightly only at 8 bits.
    is_keyed = picture.mode != "P" and "transparency" in picture.info
    mode = "RGB" if is_keyed and path.read_bytes()[24] != 8 else "RGBA"
    picture.load()
    if picture.format != "TIFF":  # Loading has turned it, and Pillow 9 would do so again.
        picture = ImageOps.exif_transpose(picture)
    samples = picture.getdata() if is_deep else picture.convert(mode).tobytes()
    values = [picture.height, picture.width, 1 if is_deep else len(mode), *samples]
    Path("pillow", path.name).write_bytes(array.array("f", values).tobytes())


def main(paths):
    Path("pillow").mkdir()
    if not paths:
        readable = dict([*pillows_own(), *made_by_hand()])
        for name, content in [*readable.items(), *not_read()]:
            Path(name).write_bytes(content)
        paths = readable
    for path in paths:
        decode(Path(path))


if __name__ == "__main__":
    main(sys.argv[1:])
