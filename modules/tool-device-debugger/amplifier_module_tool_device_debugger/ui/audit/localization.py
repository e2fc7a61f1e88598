"""Finding a project's strings and auditing them together."""

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.files import read_user_file
from ...core.text import counted, decode_saved, one_line
from . import strings_rules
from .models import Audit, AuditReply, Finding
from .screens import reply_with
from .strings_files import MAX_FILE_BYTES, read_catalog, read_strings

_SUFFIXES = (".strings", ".stringsdict", ".xcstrings")  # of two with one key, the later one wins
_NOT_OURS = {"Pods", "Carthage", "node_modules", "DerivedData", "build", "SourcePackages"}
_PRODUCTS = (".app", ".framework", ".xcframework", ".xcarchive", ".xcloc", ".xcassets")
_DEVELOPMENT_LANGUAGE = re.compile(r'(?:developmentRegion = |defaultLocalization:\s*)"?([\w-]+)')
_NO_LANGUAGE = ""


def audit_localization(call: Call, request: Audit) -> AuditReply:
    place = call.project.path(request.path) if request.path else call.project.root
    survey = _CatalogSurvey(call, None if place.is_dir() else place)
    files = _files_in(call, place) if place.is_dir() else _with_translations(place)
    if not files:
        raise DebuggerError(
            "not_found",
            f"There is no .xcstrings, .strings or .stringsdict file in {place}.",
            "Pass path as one, or as a folder that holds some. Pods and build folders are skipped.",
        )
    findings = list(survey.findings(files))
    for finding in findings:
        finding.file = one_line(call.project.relative(finding.file or ""), 1000)
    examined = f"{counted(survey.keys, 'key')} of {counted(len(files), 'file')}"
    reply = reply_with(call, findings, examined, request.limit)
    reply.languages = sorted(one_line(name, 40) for name in survey.languages - {_NO_LANGUAGE})
    if len(reply.languages) < 2:
        reply.not_checked = ["missing translations: there is no second language to compare"]
    return reply


def _files_in(call: Call, folder: Path) -> list[Path]:
    files = []
    for parent, folders, names in os.walk(folder):
        call.scope.check("looking for strings")
        folders[:] = [
            name
            for name in folders
            if name not in _NOT_OURS and not name.startswith(".") and not name.endswith(_PRODUCTS)
        ]
        files += [Path(parent, n) for n in names if n.lower().endswith(_SUFFIXES) and n[0] != "."]
    if folder.suffix == ".lproj":  # one language means nothing without the others
        files = list({sibling for file in files for sibling in _with_translations(file)})
    return sorted(files)


def _with_translations(file: Path) -> list[Path]:
    if file.suffix.lower() not in _SUFFIXES:
        read_user_file(file, MAX_FILE_BYTES)
        raise DebuggerError(
            "invalid_input",
            f"{file.name} is not an .xcstrings, .strings or .stringsdict file.",
            "Pass path as one, or as a folder that holds some.",
        )
    if _language_of(file) == _NO_LANGUAGE or file.suffix.lower() == ".xcstrings":
        return [file]
    folders = file.parent.parent.glob("*.lproj")
    siblings = (folder / (file.stem + suffix) for folder in folders for suffix in _SUFFIXES[:2])
    return sorted({file, *filter(Path.is_file, siblings)})


def _language_of(file: Path) -> str:
    return file.parent.stem if file.parent.suffix == ".lproj" else _NO_LANGUAGE


def _development_language(folder: Path) -> str:
    """Read the source language from the nearest Xcode project or Swift package."""
    for parent in (folder, *folder.parents):
        for file in (*parent.glob("*.xcodeproj/project.pbxproj"), parent / "Package.swift"):
            with contextlib.suppress(DebuggerError, OSError):
                text = decode_saved(read_user_file(file, MAX_FILE_BYTES))
                if found := _DEVELOPMENT_LANGUAGE.search(text):
                    return found[1]
        if (parent / ".git").exists():
            break
    return "en"


class _CatalogSurvey:
    def __init__(self, call: Call, named: Path | None) -> None:
        self._call = call
        self._named = named
        self.keys = 0
        self.languages: set[str] = set()

    def findings(self, files: list[Path]) -> Iterator[Finding]:
        catalogs = defaultdict(list)
        bundles: dict[Path, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
        for file in files:
            if file.suffix.lower() == ".xcstrings":
                catalogs[file.parent].append(file)
            else:
                bundles[file.parent.parent if _language_of(file) else file][file.stem].append(file)
        for neighbours in catalogs.values():
            yield from self._catalogs(neighbours)
        for bundle, tables in bundles.items():
            languages = {_language_of(file) for table in tables.values() for file in table}
            self.languages |= languages
            development = _development_language(bundle)
            for table in tables.values():
                yield from self._table(table, languages, development)

    def _catalogs(self, files: list[Path]) -> Iterator[Finding]:
        """Check the catalogs of one folder. They ship together, so each needs all languages."""
        catalogs = []
        for file in files:
            try:
                catalogs.append(read_catalog(file))
            except DebuggerError as error:
                yield self._unreadable(file, error)
            self._call.scope.check("reading strings")
        languages = set().union(*(catalog.languages for catalog in catalogs))
        self.languages |= languages
        for catalog in catalogs:
            self.keys += len(catalog.entries)
            yield from strings_rules.check_catalog(catalog, languages)

    def _table(self, files: list[Path], languages: set[str], development: str) -> Iterator[Finding]:
        table: strings_rules.Table = {}
        broken = set()
        for file in files:
            language = _language_of(file)
            try:
                texts = read_strings(file)
            except DebuggerError as error:
                broken.add(language)
                yield self._unreadable(file, error)
                continue
            table.setdefault(language, {}).update((text.key, text) for text in texts)
            yield from strings_rules.check_repeats(texts, language)
            self._call.scope.check("reading strings")
        self.keys += len(set().union(*table.values()))
        sources = (development, "Base")
        for language in sorted(languages - {*table, *broken, *sources}):
            yield Finding(
                rule="missing",
                severity="error",
                message="This language lacks the whole file.",
                file=str(files[0].parent.with_name(f"{language}.lproj") / files[0].name),
                language=one_line(language, 40),
            )
        # An empty source file means that the keys are the source text.
        table = {
            language: texts
            for language, texts in table.items()
            if language not in broken and (texts or language not in sources)
        }
        source = next((language for language in sources if language in table), None)
        by_language = {_language_of(file): file for file in reversed(files)}
        yield from strings_rules.check_table(table, source, by_language)

    def _unreadable(self, file: Path, error: DebuggerError) -> Finding:
        if file == self._named:
            raise error
        line = error.evidence.get("line")
        return Finding(
            rule="unreadable", severity="error", message=error.message, file=str(file), line=line
        )
