"""Makes a tarball and a wheel of an installed tree, with every library that it needs but glibc's.

Each library gets a name of netkiln's own, so that none can be taken for another version that the
system or a Python package has already loaded. Run this with the Python of the conda environment
that has those libraries.
"""

import argparse
import contextlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from isolate import isolate
from scikit_build_core.build import build_wheel

ENVIRONMENT = Path(sys.prefix)
PACKAGES = [json.loads(each.read_text()) for each in sorted(ENVIRONMENT.glob("conda-meta/*.json"))]
SOURCE = Path(__file__).resolve().parents[2]
GLIBC = (2, 28)
GLIBC_FILE = re.compile(r"(lib(c|m|mvec|dl|rt|pthread|resolv|util)|ld-linux-x86-64)\.so\.\d")
PREFIX = "netkiln-"
LOADED_ON_DEMAND = ["librsvg-2.so.2"]
# These are compiled in, so no file of the bundle leads to their packages.
HEADER_PACKAGES = {"cli11", "libboost-headers", "libhwy", "nlohmann_json"}
DEBIAN_PACKAGES = ["fonts-liberation", "libjs-chart.js", "librandom123-dev"]
PLATFORM = "manylinux_{}_{}_x86_64".format(*GLIBC)


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def require_old_glibc(file: Path) -> None:
    needs = output("readelf", "--version-info", file).partition("Version needs")[2]
    for version in re.findall(r"Name: GLIBC_(\S+)", needs):
        if not version[0].isdigit() or tuple(map(int, version.split("."))) > GLIBC:
            sys.exit(f"{file} needs GLIBC_{version}")


def published(package: dict[str, str]) -> Path:
    folder = Path(package["extracted_package_dir"])
    if not folder.is_dir():
        sys.exit(f"the package cache has lost {folder}; delete {ENVIRONMENT} and start again")
    return folder


def copy_published(name: str, copy: Path) -> str:
    """Returns the package's name. The environment's own file may have this machine's paths."""
    name = str((ENVIRONMENT / name).resolve().relative_to(ENVIRONMENT.resolve()))
    [package] = (each for each in PACKAGES if name in each["files"])
    shutil.copyfile(published(package) / name, copy)
    return package["name"]


def bundle_libraries(tree: Path) -> set[str]:
    """Returns the packages that they are from."""
    patchelf = ENVIRONMENT / "bin/patchelf"
    bundled = tree / "lib/bundled"
    own = [file for file in tree.glob("lib/*.so*") if not file.is_symlink()]
    waiting = [(tree / "bin/netkiln", "$ORIGIN/../lib:$ORIGIN/../lib/bundled")]
    waiting += [(file, "$ORIGIN:$ORIGIN/bundled") for file in own]
    taken = set()

    def take(name: str) -> str:
        copy = bundled / (PREFIX + name)
        if not copy.exists():
            taken.add(copy_published(f"lib/{name}", copy))
            waiting.append((copy, "$ORIGIN"))
        return copy.name

    for name in LOADED_ON_DEMAND:
        take(name)
    while waiting:
        file, search_path = waiting.pop()
        # Before patchelf, whose files strip may damage.
        output(ENVIRONMENT / "bin/x86_64-conda-linux-gnu-strip", "--strip-unneeded", file)
        changes = ["--set-soname", file.name] if file.parent == bundled else []
        for name in output(patchelf, "--print-needed", file).split():
            if not GLIBC_FILE.fullmatch(name) and tree / "lib" / name not in own:
                changes += ["--replace-needed", name, take(name)]
        if changes:
            output(patchelf, *changes, file)
        output(patchelf, "--set-rpath", search_path, file)
        isolate(file)
        require_old_glibc(file)
    return taken


def bundle_font(tree: Path) -> None:
    (tree / "lib/bundled/fonts").mkdir(parents=True)
    shutil.copy(next(Path("/usr/share/fonts").rglob("LiberationSans-Regular.ttf")),
                tree / "lib/bundled/fonts")
    shutil.copy(SOURCE / "cmake/dist/fonts.conf", tree / f"lib/bundled/{PREFIX}fonts.conf")


def bundle_licences(tree: Path, taken: set[str]) -> None:
    folder = tree / "share/doc/netkiln/licences"
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    lines = ["netkiln holds these packages. Their licences are in the folders of their names, or",
             "else in common-licenses. The recipes of conda-forge name their sources. A library's",
             "file name, search path and symbol versions are changed here, but not its code.", ""]
    for package in PACKAGES:
        if package["name"] in taken:
            if (licences := published(package) / "info/licenses").is_dir():
                shutil.copytree(licences, folder / package["name"])
            lines.append("{name} {version}, from conda-forge: {license}".format(**package))
    for name in DEBIAN_PACKAGES:
        (folder / name).mkdir()
        shutil.copy(f"/usr/share/doc/{name}/copyright", folder / name)
        lines.append(output("dpkg-query", "-Wf", "${Package} ${Version}, from Debian", name))
    (folder / "README").write_text("\n".join(lines) + "\n")


def write_wheel(tree: Path, folder: Path) -> None:
    """pyproject.toml makes the Python package, and the tree goes where pip's own build puts it."""
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(SOURCE):
        wheel = (sys.executable, "-m", "wheel")
        settings: dict[str, str | list[str]] = {"wheel.cmake": "false", "wheel.platlib": "true"}
        plain = Path(temporary, build_wheel(temporary, settings))
        tagged = output(*wheel, "tags", "--platform-tag", PLATFORM, plain).strip()
        output(*wheel, "unpack", "--dest", temporary, plain.with_name(tagged))
        [package] = Path(temporary).glob("*/netkiln")
        shutil.copytree(tree, package, dirs_exist_ok=True)
        output(*wheel, "pack", "--dest-dir", folder, package.parent)


def write_tarball(tree: Path, folder: Path) -> None:
    name = "netkiln-" + output(tree / "bin/netkiln", "--version").split()[1]
    output("tar", "-czf", folder / f"{name}-linux-x86_64.tar.gz", "--owner=0", "--group=0",
           "--exclude=libnetkiln_python.so", f"--transform=s/^[.]/{name}/S", "-C", tree, ".")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder of the preset dist")
    parser.add_argument("out", type=Path, help="a folder for the two files")
    arguments = parser.parse_args()
    tree, out = arguments.build / "tree", arguments.out.resolve()
    shutil.rmtree(tree, ignore_errors=True)
    out.mkdir(exist_ok=True)
    install = ("cmake", "--install", arguments.build, "--prefix", tree, "--component")
    output(*install, "Unspecified")
    bundle_font(tree)
    certificates = copy_published("ssl/cacert.pem", tree / f"lib/bundled/{PREFIX}cacert.pem")
    bundle_licences(tree, {*bundle_libraries(tree), certificates, *HEADER_PACKAGES})
    write_wheel(tree, out)
    # It has a symbolic link, which a wheel cannot hold.
    output(*install, "development")
    write_tarball(tree, out)
    for file in sorted(out.iterdir()):
        print(f"{file}: {file.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
