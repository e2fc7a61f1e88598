"""A message's body as text: decompressed, decoded and capped, or else described."""

import codecs
import io
import re
import zlib
from typing import Any

MAX_BODY_BYTES = 256 * 1024
_CHARSET = re.compile(r"""charset=["']?([\w.:-]+)""", re.IGNORECASE)
_TEXT_TYPE = re.compile(r"^text/|json|xml|javascript|urlencoded|graphql", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
_BROTLI_STEP = 16


class Tee:
    """Passes a body on as it comes, and keeps its start."""

    def __init__(self) -> None:
        self.start = bytearray()
        self.size = 0

    def __call__(self, chunk: bytes) -> bytes | list[bytes]:
        self.size += len(chunk)
        self.start += chunk[: MAX_BODY_BYTES - len(self.start)]
        return chunk or []  # an empty chunk would end a chunked body


def body_of(message: Any) -> dict[str, Any] | None:
    """Return `size`, and `text` or a `note` or both. None means that there is no body."""
    if isinstance(tee := message.stream, Tee):
        data, size = bytes(tee.start), tee.size
    else:
        whole = message.raw_content or b""
        data, size = whole[:MAX_BODY_BYTES], len(whole)
    if not size:
        return None
    kind, is_cut = message.headers.get("content-type", ""), size > len(data)
    encodings = message.headers.get("content-encoding", "").lower().replace(",", " ").split()
    for encoding in reversed(encodings):
        try:
            data = _decompressed(data, encoding)
        except Exception:  # each library has its own errors
            return {"size": size, "note": f"{size:,} bytes that do not decode as {encoding}"}
        is_cut |= len(data) > MAX_BODY_BYTES
    text = _text(data[:MAX_BODY_BYTES], kind, is_cut)
    if text is None:
        name = kind.partition(";")[0] or "an unknown type"
        return {"size": size, "note": f"binary: {size:,} bytes of {name}"}
    note = {"note": f"only the first {MAX_BODY_BYTES // 1024} KB were kept"} if is_cut else {}
    return {"size": size, "text": text, **note}


def _decompressed(data: bytes, encoding: str) -> bytes:
    """Decompress little more than the cap, since a small body can expand to gigabytes."""
    limit = MAX_BODY_BYTES + 1
    if encoding in ("gzip", "x-gzip", "deflate"):
        try:
            return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, limit)
        except zlib.error:  # some servers send deflate with no header
            return zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, limit)
    if encoding == "br":
        import brotli

        decompressor, plain = brotli.Decompressor(), bytearray()
        for at in range(0, len(data), _BROTLI_STEP):
            plain += decompressor.process(data[at : at + _BROTLI_STEP])
            if len(plain) >= limit:
                break
        return bytes(plain[:limit])
    if encoding == "zstd":
        import zstandard

        return bytes(zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data)).read(limit))
    if encoding in ("identity", "none"):
        return data
    raise ValueError(encoding)


def _text(data: bytes, kind: str, is_cut: bool) -> str | None:
    named = _CHARSET.search(kind)
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    charsets = [named[1]] if named else ["utf-16"] if is_utf16 else []
    charsets += ["utf-8", "latin-1"] if _TEXT_TYPE.search(kind) else ["utf-8"]
    for charset in charsets:
        try:
            b" ".decode(charset, "ignore")  # refuses a codec that is not for text, such as zlib
            text = codecs.getincrementaldecoder(charset)().decode(data, final=not is_cut)
        except (LookupError, ValueError):
            continue
        return None if _CONTROL.search(text) else text
    return None
