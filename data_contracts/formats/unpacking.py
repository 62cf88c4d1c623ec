"""A file's text, and the limits on what a small file may turn into."""

import gzip
from functools import partial

from evenhand.data.bounds import MOST, within
from evenhand.data.errors import InputError
from evenhand.data.files import decode

from .sheet import Request

LINE = "characters in one line"
FREE_BYTES, MOST_TIMES, BYTES_A_ROW = 250_000_000, 200, 64


def room(request: Request, rows: int = 0) -> int:
    """How many bytes a compressed file may unpack to. Real ones shrink far less than this."""
    return FREE_BYTES + MOST_TIMES * request.path.stat().st_size + BYTES_A_ROW * rows


def refuse_beyond(request: Request, size: int, most: int) -> None:
    """Refuse a file that has unpacked to more than its room."""
    if size > most:
        raise InputError(
            f"{request.path} unpacks to more than {most / 1e6:,.0f} MB, which is the limit for a "
            "compressed file of its size."
        )


def text_of(request: Request) -> str:
    """The whole of a text file, which may be gzipped."""
    if request.path.suffix.lower() != ".gz":
        return decode(request.path.read_bytes(), request.path, request.encoding)
    content, most = bytearray(), room(request)
    with gzip.open(request.path) as file:
        for block in iter(partial(file.read, 1 << 24), b""):
            content += block
            refuse_beyond(request, len(content), most)
    return decode(bytes(content), request.path, request.encoding)


def lines_of(request: Request) -> str:
    """The same, for a file with a row on each line."""
    text = text_of(request)
    end = "\n" if "\n" in text else "\r"
    for at in range(MOST[LINE], len(text), MOST[LINE]):  # a line that is too long crosses one
        stop = text.find(end, at)
        length = (len(text) if stop < 0 else stop) - text.rfind(end, 0, at) - 1
        within(LINE, length, str(request.path))
    return text
