"""Apple File Conduit, over a dict of path -> bytes. None is a folder; parents are implied."""

import posixpath
import struct

_STATUS, _DATA, _HANDLE = 1, 2, 14
_OK, _NOT_FOUND, _NOT_EMPTY = 0, 8, 33
_READ_ONLY = 1


def serve_media(phone, wire):
    _serve(phone, wire, phone.media)


def serve_crash_reports(phone, wire):
    _serve(phone, wire, phone.crash_reports)


def serve_crash_mover(phone, wire):
    for path in list(phone.unmoved_reports):
        phone.crash_reports[path] = phone.unmoved_reports.pop(path)
    wire.send(b"ping\0")


def serve_container(phone, wire):
    app = phone.apps.get(wire.read_plist()["Identifier"])
    if app is None:
        wire.send_plist({"Error": "ApplicationLookupFailed"})
    elif app.info["ApplicationType"] != "User":
        wire.send_plist({"Error": "InstallationLookupFailed"})
    else:
        wire.send_plist({"Status": "Complete"})
        _serve(phone, wire, app.files)


def _serve(phone, wire, files):
    disk = _Disk(phone, files)
    operations = {
        3: disk.list,
        8: disk.remove,
        9: disk.make_folder,
        10: disk.stat,
        13: disk.open,
        15: disk.read,
        16: disk.write,
        20: lambda body: _OK,
    }
    while True:
        magic, total, _, number, operation = wire.unpack("<8sQQQQ")
        assert magic == b"CFA6LPAA"
        answer = operations[operation](wire.read(total - 40))
        kind, body = (_STATUS, struct.pack("<Q", answer)) if isinstance(answer, int) else answer
        size = 40 + len(body)
        wire.send(struct.pack("<8sQQQQ", magic, size, size, number, kind) + body)


def _path(body):
    return posixpath.normpath("/" + body.rstrip(b"\0").decode().lstrip("/"))


def _strings(*texts):
    return _DATA, b"".join(f"{text}\0".encode() for text in texts)


class _Disk:
    def __init__(self, phone, files):
        self._phone = phone
        self._files = files
        self._open = []  # [path, offset]; a handle is one more than its index

    def _children(self, path):
        prefix = path.rstrip("/") + "/"
        below = (name[len(prefix) :] for name in list(self._files) if name.startswith(prefix))
        return sorted({name.partition("/")[0] for name in below})

    def _exists(self, path):
        return path == "/" or path in self._files or self._children(path)

    def list(self, body):
        path = _path(body)
        return _strings(".", "..", *self._children(path)) if self._exists(path) else _NOT_FOUND

    def remove(self, body):
        if self._children(_path(body)):
            return _NOT_EMPTY
        return _NOT_FOUND if self._files.pop(_path(body), False) is False else _OK

    def make_folder(self, body):
        if not self._exists(_path(body)):
            self._files[_path(body)] = None
        return _OK

    def stat(self, body):
        if not self._exists(_path(body)):
            return _NOT_FOUND
        data = self._files.get(_path(body))
        time = int(self._phone.written.setdefault(_path(body), self._phone.now()) * 1e9)
        return _strings(
            *("st_size", len(data or b""), "st_blocks", 8, "st_nlink", 1),
            *("st_ifmt", "S_IFDIR" if data is None else "S_IFREG"),
            *("st_mtime", time, "st_birthtime", time),
        )

    def open(self, body):
        path = _path(body[8:])
        if struct.unpack_from("<Q", body)[0] != _READ_ONLY:
            self._files[path] = b""
        if self._files.get(path) is None:
            return _NOT_FOUND
        self._open.append([path, 0])
        return _HANDLE, struct.pack("<Q", len(self._open))

    def read(self, body):
        handle, size = struct.unpack("<QQ", body)
        path, offset = self._open[handle - 1]
        self._open[handle - 1][1] += size
        return _DATA, self._files[path][offset : offset + size]

    def write(self, body):
        self._files[self._open[struct.unpack_from("<Q", body)[0] - 1][0]] += body[8:]
        return _OK
