"""Write the C file that puts the scripts, shaders and fonts into the binary: embed.py OUTPUT.c"""

import os
import sys
import zlib
from pathlib import Path

FOLDERS = ("scripts", "shaders")
FONTS = ("DejaVuSans.ttf", "DejaVuSansMono.ttf")
FONT_FOLDER = Path(os.environ.get("FONT_FOLDER", "/usr/share/fonts"))


def files() -> dict[str, Path]:
    """Each file, under the name that the engine asks for."""
    found = {
        path.as_posix(): path
        for folder in FOLDERS
        for path in Path(folder).rglob("*")
        if path.is_file() and not path.name.startswith(".")
    }
    for font in FONTS:
        copies = sorted(FONT_FOLDER.rglob(font))
        if not copies:
            sys.exit(f"{font} is not under {FONT_FOLDER}; install DejaVu, or set FONT_FOLDER")
        found[f"fonts/{font}"] = copies[0]
    return dict(sorted(found.items()))


def source() -> str:
    blobs, rows = [], []
    for number, (name, path) in enumerate(files().items()):
        data = path.read_bytes()
        # The checksum changes this file whenever the data changes, so that make notices.
        blobs.append(
            f"extern const char vl_blob_{number}[]; // {zlib.crc32(data):08x}\n"
            f'__asm__(".pushsection .rodata\\nvl_blob_{number}:'
            f' .incbin \\"{path.resolve()}\\"\\n.byte 0\\n.popsection");\n'
        )
        rows.append(f'    {{"{name}", vl_blob_{number}, {len(data)}}},\n')
    return (
        '#include "io/embedded.h"\n\n'
        + "".join(blobs)
        + f"\nconst vl_embedded_file vl_embedded_files[] = {{\n{''.join(rows)}}};\n"
        + f"const size_t vl_embedded_count = {len(rows)};\n"
    )


def main() -> None:
    output, text = Path(sys.argv[1]), source()
    if not output.exists() or output.read_text() != text:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(text)


if __name__ == "__main__":
    main()
