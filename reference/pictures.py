"""Writes one small drawing in many forms, each beside what Pillow or libvips decodes it to.

    python reference/pictures.py crates/gestus-vision/tests/fixtures/forms

Needs Pillow and NumPy, and the programs of libvips, libtiff and libjpeg-turbo.
"""

import io
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps

WIDTH, HEIGHT = 45, 34


def drawing() -> Image.Image:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    spot = np.exp(-((x - 12) ** 2 + (y - 10) ** 2) / 60)
    channels = [30 + 4 * x, 40 + 5 * y, 60 + 170 * spot]
    return Image.fromarray(np.stack(channels, axis=-1).astype(np.uint8))


def run(*command: object) -> None:
    subprocess.run([str(part) for part in command], check=True, capture_output=True)


def on_white(image: Image.Image) -> Image.Image:
    paper = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")


def by_pillow(path: Path) -> Image.Image:
    """Upright, in sRGB, and on white."""
    image = ImageOps.exif_transpose(Image.open(path))
    profile = image.info.get("icc_profile")
    if image.mode == "LAB":
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()
    if profile and image.mode in ("RGB", "CMYK", "L", "LAB"):
        srgb = ImageCms.createProfile("sRGB")
        converted = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
        assert converted
        image = converted
    return on_white(image)


def by_vips(path: Path) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out.png"
        run("vips", "thumbnail", path, f"{out}[strip]", 10000, "--size", "down")
        return on_white(Image.open(out))


def subsampled(rgb: Image.Image) -> bytes:
    """A TIFF of 2 x 2 lumas to each pair of chromas, which none of the programs writes."""
    pixels = np.pad(np.asarray(rgb.convert("YCbCr")), ((0, 0), (0, 1), (0, 0)), mode="edge")
    blocks = pixels.reshape(HEIGHT // 2, 2, -1, 2, 3).transpose(0, 2, 1, 3, 4).reshape(-1, 4, 3)
    strip = zlib.compress(np.hstack([blocks[:, :, 0], blocks[:, 0, 1:]]).tobytes())
    strip += bytes(len(strip) % 2)
    tags = {256: WIDTH, 257: HEIGHT, 258: 8, 259: 8, 262: 6, 273: 8, 277: 3, 279: len(strip)}
    entries = b"".join(struct.pack("<HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    header = struct.pack("<2sHI", b"II", 42, 8 + len(strip))
    return header + strip + struct.pack("<H", len(tags)) + entries + bytes(4)


def write_forms(folder: Path, plain: Path) -> None:
    rgb = drawing()
    rgb.save(plain)
    veiled = rgb.copy()
    veiled.putalpha(Image.linear_gradient("L").resize(rgb.size))
    to_lab = ImageCms.buildTransform(
        ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB"), "RGB", "LAB"
    )
    lab = ImageCms.applyTransform(rgb, to_lab)
    assert lab
    forms = {
        "grey": (rgb.convert("L"), "jpg tif jp2"),
        "grey-alpha": (veiled.convert("LA"), "png tif"),
        "alpha": (veiled, "tif jp2 webp"),
        "palette": (rgb.quantize(60), "gif bmp png tif"),
        "bilevel": (rgb.convert("1"), "tif"),
        "cmyk": (rgb.convert("CMYK"), "jpg tif"),
        "lab": (lab, "tif"),
        "rgb": (rgb, "jp2 j2k"),
    }
    for name, (image, endings) in forms.items():
        for ending in endings.split():
            image.save(folder / f"{name}.{ending}", compression="tiff_adobe_deflate")
    rgb.save(folder / "progressive.jpg", progressive=True)
    rgb.save(folder / "rgb-samples.jpg", keep_rgb=True)
    rgb.convert("1").save(folder / "fax.tif", compression="group4")
    rgb.convert("YCbCr").save(folder / "ycbcr.tif", compression="tiff_lzw")
    rgb.save(folder / "rgb-in-jpeg.tif", compression="jpeg")
    rgb.convert("CMYK").save(folder / "cmyk-in-jpeg.tif", compression="jpeg")
    for orientation in range(2, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        rgb.save(folder / f"orientation-{orientation}.jpg", exif=exif, optimize=True)
    run("jpegtran", "-arithmetic", "-outfile", folder / "arithmetic.jpg", folder / "grey.jpg")
    (folder / "no-end-marker.jpg").write_bytes((folder / "rgb-samples.jpg").read_bytes()[:-2])

    tiles = ["-t", "-w", 16, "-l", 16]
    run("tiffcp", "-p", "separate", "-c", "zip", *tiles, plain, folder / "planar-tiles.tif")
    run("tiffcp", "-8", "-B", "-c", "zip:2", "-r", 5, plain, folder / "big-endian-bigtiff.tif")
    run("tiffcp", "-8", "-B", *tiles, folder / "palette.tif", folder / "palette-bigtiff.tif")
    run("tiffcp", "-c", "jpeg:90", *tiles, plain, folder / "ycbcr-in-jpeg.tif")
    (folder / "ycbcr-subsampled.tif").write_bytes(subsampled(rgb))
    run("vips", "colourspace", plain, folder / "deep.tif[compression=deflate]", "rgb16")
    run("vips", "colourspace", plain, folder / "deep-grey.png[strip]", "grey16")
    run("vips", "copy", folder / "grey.tif", folder / "white-is-zero.tif[bitdepth=4,miniswhite]")


def main() -> None:
    folder = Path(sys.argv[1])
    (folder / "expected").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        write_forms(folder, Path(scratch) / "plain.tif")
    for path in sorted(folder.glob("*.*")):
        beyond_pillow = path.name.startswith(("deep", "no-end", "palette-big", "big-"))
        decoded = by_vips(path) if beyond_pillow else by_pillow(path)
        decoded.save(folder / "expected" / f"{path.name}.png", optimize=True, icc_profile=None)


if __name__ == "__main__":
    main()
