"""One spectrum as small instrument files, built field by field from each format's layout."""

import struct

import numpy as np
import pytest

NM = np.arange(1000.0, 2500, 25)
ABSORBANCE = np.round(0.3 + (NM - 1000) / 5000 + 0.2 * np.exp(-(((NM - 1450) / 60) ** 2)), 4)
REFLECTANCE = 10**-ABSORBANCE
WHITE = 20_000 + 3 * NM


def packed(size, *fields):
    data = bytearray(size)
    for offset, layout, *values in fields:
        struct.pack_into(layout, data, offset, *values)
    return bytes(data)


def asd(version=b"as7", kind=1, taken=True, description=b"panel 3"):
    old = version == b"ASD"
    fields = (186, "B", kind), (191, "<ffB", 1000, 25, 0 if old else 2), (204, "<H", len(NM))
    header = packed(484, (0, "3s", version), *fields, (444, "<ff", 1000, 1800))
    if old:
        return header + (REFLECTANCE if kind == 1 else WHITE).astype("<f4").tobytes()
    reference = packed(20, (0, "<h", -taken), (18, "<H", len(description))) + description
    return header + (REFLECTANCE * WHITE).tobytes() + reference + (WHITE * taken).tobytes()


def spa(values=ABSORBANCE, x=3, y=17):
    directory = (294, "<H", 2), (304, "<HII", 2, 400, 140), (320, "<HII", 3, 540, 4 * len(NM))
    description = (404, "<IIIff", len(NM), x, y, NM[0], NM[-1])
    return packed(540, (0, "20s", b"Spectral Data File\r\n"), *directory, description) + values.astype("<f4").tobytes()


def spc(rows=(ABSORBANCE,), flags=0, exponent=-128, order="<", x=3, y=2, technique=0, labels=b""):
    flags |= 4 * (len(rows) > 1) | 0x20 * bool(labels)
    first = flags, 0x4B if order == "<" else 0x4C, technique, exponent, 0 if flags & 0x40 else len(NM)
    data = packed(512, (0, f"{order}BBBbIddIBB", *first, NM[0], NM[-1], len(rows), x, y), (218, "30s", labels))
    axis = NM.astype(f"{order}f4").tobytes()
    data += axis * (flags & 0xC0 == 0x80)
    for index, row in enumerate(rows):
        own, bits = exponent if exponent == -128 else exponent + index, 16 if flags & 1 else 32
        stored = row.astype(f"{order}f4") if own == -128 else (row * 2.0 ** (bits - own)).astype(f"{order}i{bits // 8}")
        data += packed(32, (1, "b", own), (16, f"{order}I", len(NM))) + axis * bool(flags & 0x40) + stored.tobytes()
    return data


def old_spc():
    integers = (ABSORBANCE * 2.0**30).astype(int).tolist()
    values = b"".join(struct.pack("<hH", value >> 16, value & 0xFFFF) for value in integers)
    return packed(256, (0, "<BBhfffBB", 0, 0x4D, 2, len(NM), NM[0], NM[-1], 3, 2)) + values


def opus(kind=4, values=ABSORBANCE):
    def parameter(key, code, content):
        return key + b"\0" + struct.pack("<hh", code, len(content) // 2) + content

    status = parameter(b"NPT", 0, struct.pack("<i", len(NM))) + parameter(b"DXU", 3, b"MI\0\0")
    for key, value in ((b"FXV", NM[0] / 1000), (b"LXV", NM[-1] / 1000), (b"CSF", 2.0)):
        status += parameter(key, 1, struct.pack("<d", value))
    status += b"END" + bytes(5)
    code, stored = 0b1111 | kind << 10, (values / 2).astype("<f4").tobytes()
    if values.ndim == 2:  # a series, with 152 bytes about each spectrum
        code |= 2 << 19
        stored = struct.pack("<6i", 0, len(values), 24, 4 * len(NM), 152, 0)
        stored += b"".join((row / 2).astype("<f4").tobytes() + bytes(152) for row in values)
    directory = (24, "<3i", code, len(stored) // 4, 72), (36, "<3i", code | 1 << 4, len(status) // 4, 72 + len(stored))
    return packed(72, (0, "<4sdiii", b"\n\n\xfe\xfe", 920622, 24, 4, 2), *directory) + stored + status


def jcamp(table=None, title="oak", form="XYDATA=(X++(Y..Y))", y="ABSORBANCE", factor=1, points=None, extra=""):
    table = table or "\n".join(f"{NM[n]:g} " + " ".join(map(str, ABSORBANCE[n : n + 6])) for n in range(0, len(NM), 6))
    return (
        f"##TITLE={title}\n##JCAMP-DX=4.24 $$ a comment\n##XUNITS=NANOMETERS\n##Y UNITS={y}\n##YFACTOR={factor}\n"
        f"{extra}##FIRSTX={NM[0]}\n##LASTX={NM[-1]}\n##NPOINTS={points or len(NM)}\n##{form}\n{table}\n##END=\n"
    ).encode()


def compressed(integers, per_line=7):
    """Differences and repeats, with the check value at the start of each line."""

    def coded(number, positive, negative):
        digits = str(abs(number))
        return (negative if number < 0 else positive)[int(digits[0])] + digits[1:]

    lines = []
    for start in range(0, len(integers), per_line):
        part = integers[start : start + per_line + 1]
        line, steps = f"{start}{coded(part[0], '@ABCDEFGHI', '@abcdefghi')}", np.diff(part)
        for run in np.split(steps, np.flatnonzero(np.diff(steps)) + 1) if len(steps) else []:
            line += coded(run[0], "%JKLMNOPQR", "%jklmnopqr") + coded(len(run), " STUVWXYZs", "") * (len(run) > 1)
        lines.append(line)
    return "\n".join(lines)


def sed(last="Reflect. %", values=100 * REFLECTANCE, measurement="REFLECTANCE"):
    cells = np.column_stack([NM, WHITE, WHITE * REFLECTANCE, values])
    rows = "".join(" {:.1f}\t{:.6E}\t{:.6E}\t{:.6f}\r\n".format(*row) for row in cells)
    header = f"Comment: \r\nVersion: 2.3\r\nMeasurement: {measurement}\r\nChannels: {len(NM)}\r\nData:\r\n"
    return f"{header}Wvl\tRad. (Ref.)\tRad. (Target)\t{last}\r\n{rows}".encode()


def sig():
    """The first detector runs 100 nm into the second, where it reads 1%, and the second starts as badly."""
    rows = [(x, 100 * r if x <= 1400 else 1) for x, r in zip(NM, REFLECTANCE, strict=True) if x <= 1450]
    rows += [(x, 100 * r if x > 1400 else 1) for x, r in zip(NM, REFLECTANCE, strict=True) if x >= 1350]
    body = "".join(f"{x:.1f}  {x:.2f}  {x * r / 100:.2f}  {r:.6f}\n" for x, r in rows)
    return f"/*** Spectra Vista SIG Data ***/\ninstrument= HI: 1 (HR-1024i)\ndata= \n{body}".encode()


def text(header="", separator=",", x=NM, y=ABSORBANCE, end="\n"):
    return header + "".join(f"{a}{separator}{b}{end}" for a, b in zip(x, y, strict=True))


def integer_asd(dtype, white_dtype):
    header = asd()[:199] + b"\1" + asd()[200:484]
    reference = packed(20, (0, "<h", -1))
    counts = np.round(REFLECTANCE * 60_000).astype(dtype)
    return header + counts.tobytes() + reference + np.full(len(NM), 60_000, white_dtype).tobytes()


def columns(header, separator, *values, footer=""):
    rows = "".join(separator.join(f"{cell:.6f}" for cell in row) + "\r\n" for row in zip(*values, strict=True))
    return (header + rows + footer).encode()


def ntuples(*pages):
    head = (
        "##TITLE=run\n##JCAMP-DX=5.00\n##DATA TYPE=INFRARED SPECTRUM\n##NTUPLES=INFRARED SPECTRUM\n"
        "##VAR_NAME=WAVELENGTH, ABSORBANCE, TIME\n##SYMBOL=X, Y, T\n##UNITS=NANOMETERS, ABSORBANCE, SECONDS\n"
        f"##VAR_DIM={len(NM)}, {len(NM)}, {len(pages)}\n##FIRST={NM[0]}, 0, 1\n##LAST={NM[-1]}, 0, 2\n"
        "##FACTOR=1, 1E-4, 1\n"
    )
    body = "".join(
        f"##PAGE=T={n}\n##DATA TABLE=(X++(Y..Y)), XYDATA\n{compressed(page)}\n" for n, page in enumerate(pages)
    )
    return f"{head}{body}##END NTUPLES=INFRARED SPECTRUM\n##END=\n".encode()


DARK = np.full(len(NM), 600.0)
SIGNALS = WHITE * REFLECTANCE + DARK, DARK, WHITE + DARK
INTEGERS = np.round(ABSORBANCE * 1e4).astype(int).tolist()


def foss_file(folder):
    pytest.importorskip("wai.spectralio")
    from wai.spectralio.api import Spectrum
    from wai.spectralio.nir import Writer

    spectra = [Spectrum(name, list(NM), list(gain * ABSORBANCE), {}) for name, gain in (("oak", 1), ("pine", 2))]
    options = {"segment-widths": len(NM), "start-points": 1000, "increments": 25, "end-points": NM[-1]}
    Writer([f"--{key}={value}" for key, value in options.items()]).write(spectra, str(folder / "set.nir"))
    return (folder / "set.nir").read_bytes()
