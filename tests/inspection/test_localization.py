import json
import plistlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from amplifier_module_tool_device_debugger.ui.audit.strings_files import read_catalog, read_strings
from support.needs import corpus_cases


def write(project, name, content, encoding="utf-8"):
    file = project / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return file


def found(agent, **parameters):
    reply = agent.ok("audit", what="localization", **parameters)
    return {(f["rule"], f.get("language"), f.get("key")) for f in reply.get("findings", [])}


def unit(value, state="translated"):
    return {"stringUnit": {"state": state, "value": value}}


def catalog(strings):
    return json.dumps({"sourceLanguage": "en", "strings": strings, "version": "1.0"}, indent=2)


def plural(specifier="d", **forms):
    rule = {"NSStringFormatSpecTypeKey": "NSStringPluralRuleType"}
    rule |= {"NSStringFormatValueTypeKey": specifier, **forms}
    return plistlib.dumps({"files": {"NSStringLocalizedFormatKey": "%#@n@", "n": rule}})


@pytest.mark.parametrize(
    ("path", "entry"), corpus_cases("project", lambda e: "strings" in e["kind"])
)
def test_real_files(agent, path, entry):
    expect = entry["expect"]
    if entry["kind"] == "xcstrings":
        read = read_catalog(path)
        plurals = [e.key for e in read.entries if any(t.plurals() for t in e.texts.values())]
        assert expect == {
            "source_language": read.source_language,
            "keys": len(read.entries),
            "languages": sorted(read.languages),
            "keys_without_localizations": sum(not e.texts for e in read.entries),
            "keys_with_plurals": plurals,
        }
    elif entry["kind"] == "stringsdict":
        assert {t.key: t.plurals()[0] for t in read_strings(path)} == expect["plural_categories"]
    else:
        texts = read_strings(path)
        values = {text.key: text.forms[""] for text in texts}
        assert len(texts) == expect["entries"]
        assert len(values) == expect.get("distinct_keys", len(texts))
        assert expect["values_include"].items() <= values.items()
    repeats = expect.get("entries", 0) - expect.get("distinct_keys", expect.get("entries", 0))
    assert [rule for rule, *_ in found(agent, path=str(path))] == ["duplicate_key"] * repeats


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_strings_are_compared_with_the_source_language(agent, project, encoding):
    write(project, "App/en.lproj/Localizable.strings", '"hi" = "Hi %@";\n"bye" = "Bye";')
    spanish = '/* "bye" = "x"; */\r\n"old" = "Viejo";\r\n"hi" = "¡Hola %d!";\r\n'
    write(project, "App/es.lproj/Localizable.strings", spanish, encoding)
    write(project, "Pods/Kit/fr.lproj/Localizable.strings", "not ours")
    reply = agent.ok("audit", what="localization")
    assert [(f["rule"], f["key"], f.get("line")) for f in reply["findings"]] == [
        ("missing", "bye", None),
        ("placeholder_mismatch", "hi", 3),
        ("stale", "old", 2),
    ]
    assert {f["file"] for f in reply["findings"]} == {"App/es.lproj/Localizable.strings"}
    assert reply["languages"] == ["en", "es"]
    assert found(agent, path="App/es.lproj/Localizable.strings") == found(agent)
    assert found(agent, path="App/es.lproj") == found(agent)


@pytest.mark.parametrize(
    ("source", "translation", "severity"),
    [
        ("%@ has %d", "%2$d hat %1$@", None),
        ("%d%% done, %.1f left", "%i %% fertig, %.2f", None),
        ("100% sure", "100 % sicher", None),
        ("%@ has %d", "%d hat %@", "error"),
        ("%@", "%@ %@", "error"),
        ("%@", "%s", "error"),
        ("%@ and %@", "%@", "warning"),
        ("%lld", "%d", "warning"),
    ],
)
def test_placeholders(agent, project, source, translation, severity):
    write(project, "L.xcstrings", catalog({source: {"localizations": {"de": unit(translation)}}}))
    findings = agent.ok("audit", what="localization").get("findings", [])
    assert [finding["severity"] for finding in findings] == ([severity] if severity else [])


def test_catalog_states(agent, project):
    counted = {"variations": {"plural": {"one": unit("%arg"), "other": unit("%arg Stück")}}}
    swapped = unit("%#@n@ für %1$@") | {
        "substitutions": {"n": counted | {"argNum": 2, "formatSpecifier": "lld"}}
    }
    strings = {
        "": {},
        "Absent": {},
        "Brand": {"shouldTranslate": False},
        "Empty": {"localizations": {"de": unit("")}},
        "Gone": {"extractionState": "stale"},
        "New": {"localizations": {"de": unit("New", "new")}},
        "Review": {"localizations": {"de": unit("Alt", "needs_review")}},
        "%@ gets %lld": {"localizations": {"de": swapped}},
        "%lld left": {"localizations": {"de": unit("%#@n@ übrig")}},
    }
    file = write(project, "L.xcstrings", catalog(strings))
    assert found(agent) == {
        ("missing", "de", "Absent"),
        ("missing", "de", "Empty"),
        ("missing", "de", "New"),
        ("stale", None, "Gone"),
        ("stale", "de", "Review"),
        ("placeholder_mismatch", "de", "%lld left"),
    }
    for finding in agent.ok("audit", what="localization")["findings"]:
        assert f'"{finding["key"]}"' in file.read_text().splitlines()[finding["line"] - 1]


def test_plurals(agent, project):
    write(project, "en.lproj/L.stringsdict", plural(one="One file", other="%d files"))
    write(project, "ja.lproj/L.strings", '"files" = "%d 個";')
    write(project, "ru.lproj/L.stringsdict", plural(one="%d файл", other="%d файла"))
    write(project, "de.lproj/L.stringsdict", plural(one="Eine Datei", other="%@ Dateien"))
    assert found(agent) == {
        ("missing_plural", "ru", "files"),
        ("placeholder_mismatch", "de", "files"),
    }


def test_the_project_names_its_source_language(agent, project):
    write(project, "App.xcodeproj/project.pbxproj", "{ developmentRegion = de; }")
    write(project, "de.lproj/L.strings", "a = b;")
    write(project, "en.lproj/L.strings", "a = b; extra = c;")
    write(project, "en.lproj/Main.strings", '"x1.text" = "From a storyboard";')
    write(project, "fr.lproj/L.strings", plistlib.dumps({"a": "b"}, fmt=plistlib.FMT_BINARY))
    assert found(agent) == {("stale", "en", "extra"), ("missing", "fr", None)}


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.strings", '"a" = "b";\n"c" = "d"\n\n"e" = "f";', "line 2: expected a semicolon"),
        ("a.strings", '"a" = "b";\n/* open', "line 2: a comment is never closed"),
        ("a.strings", '"a" = "b;', "line 1: a quote is never closed"),
        ("a.strings", '"a" = "b"', "line 1: the file ends"),
        ("a.xcstrings", '{\n"strings": {\n<<<<<<< HEAD', "line 3: it is not valid JSON"),
        ("a.xcstrings", catalog({"k": {"localizations": []}}), "line 4: the entry k"),
        ("a.xcstrings", "[" * 100_000, "nested too deeply"),
        ("a.stringsdict", "<plist>\n<dict>\n</plist>", "line 3: it is not a valid property"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file(agent, project, name, content, problem):
    write(project, name, content)
    reply = agent.fails("invalid_input", "audit", what="localization", path=name)
    assert problem in reply["summary"]
    assert found(agent) == {("unreadable", None, None)}


def test_a_flood_of_one_rule_hides_no_other(agent, project):
    write(project, "en.lproj/L.strings", "".join(f"k{n} = v;" for n in range(500)))
    write(project, "fr.lproj/L.strings", "old = v;")
    reply = agent.ok("audit", what="localization", limit=3)
    assert [finding["rule"] for finding in reply["findings"]] == ["missing", "missing", "stale"]
    assert reply["counts"] == {"missing": 500, "stale": 1}
    assert agent.ok("details", id=reply["details"], grep="k499")["lines"]


def test_nothing_to_audit(agent, project):
    agent.fails("not_found", "audit", what="localization")
    agent.fails("not_found", "audit", what="localization", path="absent.strings")
    agent.fails(
        "invalid_input", "audit", what="localization", path=write(project, "a.txt", "").name
    )
    agent.fails("invalid_input", "audit", what="localization", target="host")


@given(st.dictionaries(st.text(), st.text(), max_size=5))
def test_any_text_survives_escaping(tmp_path, entries):
    def quoted(text):
        units = text.encode("utf-16-be").hex(" ", 2).split()
        return '"' + "".join(f"\\U{unit}" for unit in units) + '"'

    file = write(
        tmp_path, "a.strings", "".join(f"{quoted(k)}={quoted(v)};" for k, v in entries.items())
    )
    assert {text.key: text.forms[""] for text in read_strings(file)} == entries


def test_a_language_that_only_the_project_lists_is_missing(agent, project):
    regions = '{ developmentRegion = en; knownRegions = (English, Base, de, "de-AT", "zh-Hans"); }'
    write(project, "App.xcodeproj/project.pbxproj", regions)
    write(project, "App/L.xcstrings", catalog({"Hi": {"localizations": {"de": unit("Hallo")}}}))
    write(project, "Empty/L.xcstrings", catalog({}))
    for language in ("en", "de"):
        write(project, f"Widget/{language}.lproj/L.strings", "a = b;")
    reply = agent.ok("audit", what="localization")
    assert [(f["rule"], f["language"], f["file"]) for f in reply["findings"]] == [
        ("missing", "zh-Hans", "App/L.xcstrings"),
        ("missing", "zh-Hans", "Widget/zh-Hans.lproj"),
    ]


def test_a_key_that_the_code_uses_is_not_stale(agent, project):
    code = r'''
        Text("Plain \"one\"")  // Text("Commented")
        Text("\(items.count(where: { $0 == "x" })) of \(total), 5%")
        String(localized: """
            Two
            lines
            """)
        NSLocalizedString("error.\(code)", comment: ""); Text("menu.title")
    '''
    write(project, "Packages/Kit/View.swift", code)
    write(project, "Pods/Kit/View.swift", 'Text("Gone")')
    write(project, "App/Base.lproj/Main.storyboard", '<label id="a1B-c2-D3e"/>')
    used = ['Plain "one"', "%1$lld of %2$@, 5%%", "Two\nlines", "error.42", "a1B-c2-D3e.text"]
    keys = [*used, "menu.title", "Commented", "Gone"]
    stale = {key: {"extractionState": "stale"} for key in keys}
    write(project, "Catalog/L.xcstrings", catalog(stale))
    write(project, "App/en.lproj/L.strings", "a = b;")
    write(project, "App/de.lproj/L.strings", plistlib.dumps({k: k for k in ["a", *keys]}))
    assert found(agent, path="Catalog") == {("stale", None, "Commented"), ("stale", None, "Gone")}
    assert found(agent, path="App") == {
        ("stale", "de", "Commented"),
        ("stale", "de", "Gone"),
        ("missing", "en", "menu.title"),
    }


def test_placeholders_that_agree_with_the_source_or_the_key_are_fine(agent, project):
    for language in ("en", "de"):
        write(project, f"{language}.lproj/L.stringsdict", plural(one="%1$@", other="%1$@, %2$d"))
        write(project, f"{language}.lproj/M.stringsdict", plural("%ld", one="1", other="%ld"))
    texts = {"en": unit("starred"), "de": unit("%lld Sterne"), "fr": unit("%@ étoiles")}
    write(project, "App/L.xcstrings", catalog({"stars %lld": {"localizations": texts}}))
    assert found(agent) == {("placeholder_mismatch", "fr", "stars %lld")}


def test_strings_in_other_formats_are_said_to_be_unchecked(agent, project):
    write(project, "app/pubspec.yaml", "name: app")
    assert "Dart" in agent.fails("not_found", "audit", what="localization")["error"]["hint"]
    write(project, "app/ios/L.xcstrings", catalog({}))
    assert "Dart" in agent.ok("audit", what="localization")["not_checked"][-1]
