"""The transforms of an image, channels first, by torchvision's functions and netkiln's draws."""

import math

import torch
import torch.nn.functional as F
import torchvision.transforms.functional as vision


def warped(image, matrix, mode="bilinear"):
    """The matrix says where each pixel comes from, in pixels from the centre."""
    half = torch.tensor([image.size(2), image.size(1)]) / 2
    theta = torch.tensor(matrix).view(2, 3) * torch.cat([half, torch.ones(1)]) / half[:, None]
    grid = F.affine_grid(theta[None], [1, *image.shape], align_corners=False)
    inside = grid[0].abs().amax(-1) <= 1
    return F.grid_sample(image[None], grid, mode, "border", align_corners=False)[0] * inside


def turned(image, degrees, mode="bilinear"):
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return warped(image, [cosine, -sine, 0, sine, cosine, 0], mode)


def random_rotation(image, random, degrees=15, mode="bilinear"):
    return turned(image, degrees * (2 * random.uniform(1)[0] - 1), mode)


def random_flip(image, random):
    return vision.hflip(image) if random.uniform(1)[0] < 0.5 else image


def random_resized_crop(image, random, min_area=0.08):
    for attempt in range(10):
        area, aspect, x, y = random.fork(attempt).uniform(4)
        area, aspect = min_area + (1 - min_area) * area, (4 / 3) ** (2 * aspect - 1)
        wide, high = math.sqrt(area * aspect), math.sqrt(area / aspect)
        if max(wide, high) <= 1:
            return warped(image, [wide, 0, (1 - wide) * image.size(2) * (x - 0.5),
                                  0, high, (1 - high) * image.size(1) * (y - 0.5)])
    return image


def color_jitter(image, random, probability=1, grayscale=0):
    *amounts, applies, loses_colour = random.uniform(6)
    changes = vision.adjust_brightness, vision.adjust_contrast, vision.adjust_saturation
    for kind in random.fork(0).shuffled(4) if applies < probability else []:
        image = (vision.adjust_hue(image, 0.2 * amounts[3] - 0.1) if kind == 3
                 else changes[kind](image, 0.6 + 0.8 * amounts[kind]))
    return vision.rgb_to_grayscale(image, 3) if loses_colour < grayscale else image


def rand_augment(image, random, count=2, magnitude=9):
    def in_bytes(change, *arguments):
        return lambda x: change((x * 255).round().to(torch.uint8), *arguments) / 255

    for number in range(count):
        own = random.fork(number)
        strength = magnitude / 30 * (-1 if own.fork(0).uniform(1)[0] < 0.5 else 1)
        right, down = (int(150 / 331 * image.size(axis) * strength) for axis in (2, 1))
        image = [
            lambda x: x,
            lambda x: warped(x, [1, 0.3 * strength, 0, 0, 1, 0]),
            lambda x: warped(x, [1, 0, 0, 0.3 * strength, 1, 0]),
            lambda x: vision.affine(x, 0, [-right, 0], 1, 0),
            lambda x: vision.affine(x, 0, [0, -down], 1, 0),
            lambda x: turned(x, 30 * strength),
            lambda x: vision.adjust_brightness(x, 1 + 0.9 * strength),
            lambda x: vision.adjust_saturation(x, 1 + 0.9 * strength),
            lambda x: vision.adjust_contrast(x, 1 + 0.9 * strength),
            lambda x: vision.adjust_sharpness(x, 1 + 0.9 * strength),
            in_bytes(vision.posterize, 8 - round(magnitude / 7.5)),
            lambda x: vision.solarize(x, 1 - magnitude / 30),
            vision.autocontrast,
            in_bytes(vision.equalize),
        ][own.below(14, 0)](image)
    return image
