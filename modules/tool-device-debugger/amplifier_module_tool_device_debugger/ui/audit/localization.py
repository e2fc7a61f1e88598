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
from ...tools.git import repository_of
from ...tools.xcode.project_files import is_foreign_folder
from . import strings_rules
from .code_strings import CodeStrings
from .models import Audit, AuditReply, Finding, Severity
from .screens import reply_with
from .strings_files import MAX_FILE_BYTES, read_catalog, read_strings

_SUFFIXES = (".strings", ".stringsdict", ".xcstrings")  # of two with one key, the later one wins
_DEVELOPMENT_LANGUAGE = re.compile(r'(?:developmentRegion = |defaultLocalization:\s*)"?([\w-]+)')
_KNOWN_REGIONS = re.compile(r"knownRegions = \(([^)]*)\)")
_OLD_NAMES = {
    "English": "en",
    "French": "fr",
    "German": "de",
    "Japanese": "ja",
    "Spanish": "es",
    "Italian": "it",
    "Dutch": "nl",
}
_NO_LANGUAGE = ""
_OTHER_CODE = {"pubspec.yaml": "Dart", "metro.config.js": "JavaScript", "iosApp": "Kotlin"}


def audit_localization(call: Call, request: Audit) -> AuditReply:
    place = call.project.path(request.path) if request.path else call.project.root
    folder = place if place.is_dir() else place.parent
    is_ours = place.is_relative_to(call.project.root)
    top = repository_of(folder) or (call.project.root if is_ours else folder)
    survey = _CatalogSurvey(call, None if place.is_dir() else place, CodeStrings(call.scope, top))
    unread = [
        f"the strings of the {name} code: only Apple's formats are read"
        for marker, name in _OTHER_CODE.items()
        if not request.path and any((*place.glob(marker), *place.glob(f"*/{marker}")))
    ]
    files = _files_in(call, place) if place.is_dir() else _with_translations(place)
    if not files:
        raise DebuggerError(
            "not_found",
            f"There is no .xcstrings, .strings or .stringsdict file in {place}.",
            "Pass path as one, or as a folder that holds some. Pods and build folders are skipped."
            + "".join(f" This cannot check {each}." for each in unread),
        )
    findings = list(survey.findings(files))
    for finding in findings:
        finding.file = one_line(call.project.relative(finding.file or ""), 1000)
    examined = f"{counted(survey.keys, 'key')} of {counted(len(files), 'file')}"
    reply = reply_with(call, findings, examined, request.limit)
    reply.languages = sorted(one_line(name, 40) for name in survey.languages - {_NO_LANGUAGE})
    if len(reply.languages) < 2:
        reply.not_checked = ["missing translations: there is no second language to compare"]
    reply.not_checked = [*reply.not_checked, *unread]
    return reply


def _files_in(call: Call, folder: Path) -> list[Path]:
    files = []
    for parent, folders, names in os.walk(folder):
        call.scope.check("looking for strings")
        folders[:] = [name for name in folders if not is_foreign_folder(name)]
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


def _project_texts(folder: Path) -> Iterator[str]:
    """Read the Xcode projects and Swift packages around a folder, the nearest first."""
    for parent in (folder, *folder.parents):
        for file in (*sorted(parent.glob("*.xcodeproj/project.pbxproj")), parent / "Package.swift"):
            with contextlib.suppress(DebuggerError, OSError):
                yield decode_saved(read_user_file(file, MAX_FILE_BYTES))
        if (parent / ".git").exists():
            break


def _development_language(folder: Path) -> str:
    stated = filter(None, map(_DEVELOPMENT_LANGUAGE.search, _project_texts(folder)))
    return next((found[1] for found in stated), "en")


def _known_regions(folder: Path) -> set[str]:
    """Return the languages that the nearest Xcode project says it is translated into."""
    stated = filter(None, map(_KNOWN_REGIONS.search, _project_texts(folder)))
    names = next((re.findall(r"[\w-]+", found[1]) for found in stated), [])
    return set(map(_code, names)) - {"Base", "mul"}


def _code(language: str) -> str:
    return _OLD_NAMES.get(language, language).replace("_", "-")


def _lacking(wanted: set[str], present: set[str]) -> list[str]:
    """List the wanted languages that are absent. A region's, such as en-GB, falls back to en."""
    codes = set(map(_code, present))
    return sorted(
        language
        for language in wanted
        if codes.isdisjoint({_code(language), re.sub(r"-(?:[A-Z]{2}|\d{3})$", "", _code(language))})
    )


def _missing(file: Path, language: str, message: str, severity: Severity = "error") -> Finding:
    shown = one_line(language, 40)
    return Finding(
        rule="missing", severity=severity, message=message, file=str(file), language=shown
    )


class _CatalogSurvey:
    def __init__(self, call: Call, named: Path | None, code: CodeStrings) -> None:
        self._code = code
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
            if _NO_LANGUAGE not in languages:
                for language in _lacking(_known_regions(bundle), {*languages, development}):
                    self.languages.add(language)
                    message = "The project lists this language, and this folder has no strings."
                    # Often meant: a Settings.bundle of licences, or an extension's name.
                    yield _missing(bundle / f"{language}.lproj", language, message, "warning")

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
        absent = _lacking(_known_regions(files[0].parent), languages)
        self.languages |= {*languages, *absent}
        for catalog in catalogs:
            self.keys += len(catalog.entries)
            yield from strings_rules.check_catalog(catalog, languages, self._code)
            has_keys = any(entry.should_translate and entry.key for entry in catalog.entries)
            message = "The project lists this language, and this catalog lacks it altogether."
            yield from (
                _missing(catalog.file, language, message) for language in absent if has_keys
            )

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
        spellings = [name for name in sorted(languages) if _code(name) == _code(development)]
        sources = (development, *spellings, "Base")
        for language in _lacking(languages - set(sources), {*table, *broken, development}):
            file = files[0].parent.with_name(f"{language}.lproj") / files[0].name
            yield _missing(file, language, "This language lacks the whole file.")
        # An empty source file means that the keys are the source text.
        table = {
            language: texts
            for language, texts in table.items()
            if language not in broken and (texts or language not in sources)
        }
        source = next((language for language in sources if language in table), None)
        by_language = {_language_of(file): file for file in reversed(files)}
        yield from strings_rules.check_table(table, source, by_language, self._code)

    def _unreadable(self, file: Path, error: DebuggerError) -> Finding:
        if file == self._named:
            raise error
        line = error.evidence.get("line")
        return Finding(
            rule="unreadable", severity="error", message=error.message, file=str(file), line=line
        )
