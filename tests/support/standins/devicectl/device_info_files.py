from datetime import UTC, datetime

from support.standins.devicectl.apps import DOMAIN_OPTIONS, domain
from support.standins.devicectl.world import device

OPTIONS = DOMAIN_OPTIONS | {"--subdirectory": True}


def main(invocation):
    root = domain(invocation) / invocation.options.get("--subdirectory", "")
    with device(invocation) as found:
        is_terse, is_shallow = found.get("lists_only_names"), found.get("lists_one_level")
    paths = root.iterdir() if is_shallow else root.rglob("*")
    files = [_record(path, str(path.relative_to(root))) for path in paths]
    return {"files": [{"name": file["name"]} for file in files] if is_terse else files}


def _record(path, name):
    stat = path.lstat()
    modified = datetime.fromtimestamp(stat.st_mtime, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")
    return {
        "name": name,
        "relativePath": name,
        "metadata": {"size": stat.st_size, "lastModDate": modified},
        "resources": {"isDirectory": path.is_dir(), "isSymbolicLink": path.is_symlink()},
    }
