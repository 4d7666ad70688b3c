"""Writes fixtures/ with NumPy and Pillow, so that the readers are tested on those tools' files."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

FOLDER = Path(__file__).parent / "fixtures"


def write_arrays():
    counting = np.arange(24).reshape(4, 2, 3)
    for name in ("<f2", "<f4", ">f8", "|i1", ">i2", "<i4", "<i8", "|u1", "<u2", ">u8"):
        order = "big" if name[0] == ">" else "little"
        np.save(FOLDER / f"counting_{name[1:]}_{order}.npy", counting.astype(name))
    np.save(FOLDER / "counting_fortran.npy", np.asfortranarray(counting.astype("f4")))
    for version in (2, 3):
        with open(FOLDER / f"counting_version{version}.npy", "wb") as file:
            np.lib.format.write_array(file, counting.astype("f4"), (version, 0))
    np.save(FOLDER / "words.npy", np.array(["né", "cat", "né", "鳥"]))
    np.save(FOLDER / "large_labels.npy", np.array([2**24, 2**24 + 1, 2**24, 7]))
    np.save(FOLDER / "objects.npy", np.array([1, "a", None, 2.5], dtype=object))
    np.save(FOLDER / "nan.npy", np.where(counting == 16, np.nan, counting))
    sets = {"X_train": counting.astype("u1"), "y_train": np.eye(2)[[0, 1, 1, 0]],
            "x_test": counting[:2].astype("u1"), "y_test": np.eye(2), "notes": np.array([1j])}
    np.savez(FOLDER / "stored.npz", **sets)
    np.savez_compressed(FOLDER / "deflated.npz", **sets)
    np.savez(FOLDER / "uneven.npz", x_train=counting, y_train=np.arange(3))
    np.savez(FOLDER / "unnamed.npz", counting, np.arange(4))


def write_pictures():
    """Each picture comes with what Pillow makes of it, as 6 x 8 RGB on white."""
    y, x = np.mgrid[:12, :20]
    colour = Image.fromarray(np.dstack([12 * x, 20 * y, 250 - 6 * (x + y)]).astype("u1"))
    faded = colour.convert("RGBA")
    faded.putalpha(Image.fromarray((13 * x).astype("u1")))
    pictures = {"rgb.png": colour, "grey.png": colour.convert("L"), "alpha.png": faded,
                "grey_alpha.png": faded.convert("LA"), "palette.png": colour.quantize(16),
                "bilevel.png": colour.convert("1"), "small.png": colour.resize((3, 2)),
                "deep.png": Image.fromarray((3000 * x).astype("u2")), "rgb.jpg": colour,
                "grey.jpg": colour.convert("L"), "cmyk.jpg": colour.convert("CMYK")}
    for name, picture in pictures.items():
        picture.save(FOLDER / name)
    for orientation in range(2, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        colour.save(FOLDER / f"turned{orientation}.jpg", exif=exif, optimize=True)
    expected = []
    for path in sorted([*FOLDER.glob("*.png"), *FOLDER.glob("*.jpg")]):
        picture = ImageOps.exif_transpose(Image.open(path))
        if path.name == "deep.png":
            picture = Image.fromarray((np.asarray(picture) / 257).round().astype("u1"))
        flat = Image.alpha_composite(Image.new("RGBA", picture.size, "white"),
                                     picture.convert("RGBA"))
        expected.append(np.asarray(flat.convert("RGB").resize((8, 6), Image.BILINEAR)))
    np.save(FOLDER / "pictures.npy", np.stack(expected))


if __name__ == "__main__":
    write_arrays()
    write_pictures()
