"""The rules that say whether a change breaks a caller. Each returns the breaks, as sentences.

Additions pass. Class names, titles and descriptions play no part.
"""

import math

_LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_EMPTY = (None, [], {})  # a default that a factory makes is not in the schema


def name_breaks(old, new):
    """Compare lists of names by subject. What a subject "requires" may shrink; the rest grow."""
    breaks = []
    for subject, names in old.items():
        if subject.endswith(" requires"):
            breaks += [f"{subject}: {n} is new" for n in new.get(subject, []) if n not in names]
        elif subject not in new:
            breaks.append(f"{subject}: it is gone")
        else:
            breaks += [f"{subject}: {n} is gone" for n in names if n not in new[subject]]
    return breaks


def value_breaks(old, new, where):
    """Compare a recorded reply with today's, which may have more fields at any depth."""
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [f"{where}.{key} is gone" for key in old if key not in new]
        kept = [key for key in old if key in new]
        return gone + [
            b for key in kept for b in value_breaks(old[key], new[key], f"{where}.{key}")
        ]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        pairs = enumerate(zip(old, new, strict=True))
        return [b for n, pair in pairs for b in value_breaks(*pair, f"{where}[{n}]")]
    return [] if _is_same(old, new) else [f"{where} was {old!r}, and is {new!r}"]


def input_breaks(old, new, where):
    """Compare JSON Schemas of input: all that was accepted still is, with the same defaults."""
    return _Comparison(old, new, is_input=True).breaks(old, new, where)


def reply_breaks(old, new, where):
    """Compare JSON Schemas of replies: each field is still there, with the same types."""
    return _Comparison(old, new, is_input=False).breaks(old, new, where)


def referent(reference, root):
    """Follow a `$ref`, which is a JSON pointer or, in a recorded release, a definition's name."""
    *path, name = reference.removeprefix("#/").split("/")
    for key in path or ["$defs"]:
        root = root[key]
    return root[name]


def alternatives(schema, root):
    """Resolve references and unions into schemas that each have at most one type."""
    if schema is True:
        return [{}]
    if schema is False:
        return []
    if "$ref" in schema:
        members = [referent(schema["$ref"], root)]
    elif isinstance(schema.get("type"), list):
        members = [{"type": name} for name in schema["type"]]
    else:
        members = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    if not members:
        return [schema]
    assert len(schema.get("allOf", [])) < 2, "the rule cannot compare an intersection"
    shared = {
        k: v for k, v in schema.items() if k not in ("$ref", "type", "anyOf", "oneOf", "allOf")
    }
    return [one | shared for member in members for one in alternatives(member, root)]


def _is_same(old, new):
    return old == new and isinstance(old, bool) == isinstance(new, bool)


def _choices(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _holds(wide, narrow):
    """Whether every value of the type of `narrow` has the type of `wide`."""
    types = wide.get("type"), narrow.get("type")
    return types[0] in (None, types[1]) or types == ("number", "integer")


class _Comparison:
    def __init__(self, old_root, new_root, is_input):
        self._old_root, self._new_root, self._is_input = old_root, new_root, is_input
        self._open = set()  # the pairs being compared, since a selector can hold a selector

    def breaks(self, old, new, where):
        pair = id(old), id(new)
        if pair in self._open:
            return []
        self._open.add(pair)
        try:
            olds, news = alternatives(old, self._old_root), alternatives(new, self._new_root)
            return self._union_breaks(olds, news, where)
        finally:
            self._open.remove(pair)

    def _union_breaks(self, olds, news, where):
        # A null means "unset" in a call, and is left out of a reply.
        olds, news = ([s for s in side if s.get("type") != "null"] for side in (olds, news))
        found = []
        if not self._is_input:
            strange = [new for new in news if not any(_holds(old, new) for old in olds)]
            found += [f"{where} can now be {new.get('type', 'anything')}" for new in strange]
        for old in olds:
            matches = [
                new for new in news if _holds(new, old) or (not self._is_input and _holds(old, new))
            ]
            if not matches:
                found.append(f"{where} can no longer be {old.get('type', 'anything')}")
            elif "properties" in old:
                found += self._field_breaks(old, matches, where)
            else:
                found += self._choice_breaks(old, matches, where)
                found += min((self._plain_breaks(old, new, where) for new in matches), key=len)
        return found

    def _choice_breaks(self, old, news, where):
        offered = [_choices(new) for new in news]
        if None in offered:
            return []
        if _choices(old) is None:
            return [f"{where} now takes only some values"] if self._is_input else []
        gone = [one for one in _choices(old) if not any(one in each for each in offered)]
        return [f"{where} can no longer be {one!r}" for one in gone]

    def _plain_breaks(self, old, new, where):
        found = self._limit_breaks(old, new, where) if self._is_input else []
        if old.get("type") == "array":
            olds, news = (s.get("prefixItems") or [s.get("items", True)] for s in (old, new))
            if len(olds) != len(news):
                return [f"{where} has another number of parts"]
            for old_item, new_item in zip(olds, news, strict=True):
                found += self.breaks(old_item, new_item, f"{where}[]")
        elif old.get("type") == "object":
            values = [side.get("additionalProperties", True) for side in (old, new)]
            if self._is_input or "properties" not in new:
                found += self.breaks(*values, f"{where}.*")
        return found

    def _limit_breaks(self, old, new, where):
        tighter = [k for k in _LOWER_LIMITS if new.get(k, -math.inf) > old.get(k, -math.inf)]
        tighter += [k for k in _UPPER_LIMITS if new.get(k, math.inf) < old.get(k, math.inf)]
        tighter += [k for k in ("pattern", "multipleOf") if new.get(k) not in (None, old.get(k))]
        return [f"{where} has a stricter {keyword}: {new[keyword]}" for keyword in tighter]

    def _field_breaks(self, old, news, where):
        """Compare an object with its successors. A union of types may share out its fields."""
        found = []
        for name in old["properties"]:
            holders = [new for new in news if name in new.get("properties", {})]
            results = [self._one_field_breaks(old, new, name, where) for new in holders]
            found += min(results, key=len, default=[f"{where}.{name} is gone"])
        was_required = set(old.get("required", []))
        required = [set(new.get("required", [])) for new in news]
        if not self._is_input:
            optional = was_required - set.intersection(*required)
            return found + [f"{where}.{name} can now be missing" for name in sorted(optional)]
        # Each member of a union may require one old field, which tells it from the others.
        telling = old["properties"].keys() - set.intersection(*required)
        added = [names - was_required for names in required]
        added = [names - telling if len(names & telling) == 1 else names for names in added]
        for name in old["properties"]:
            pairs = zip(news, added, strict=True)
            needs = [names for new, names in pairs if name in new.get("properties", {})]
            found += [f"{where}.{n} is now required" for n in min(needs, key=len, default=[])]
        return list(dict.fromkeys(found))

    def _one_field_breaks(self, old, new, name, where):
        before, after = old["properties"][name], new["properties"][name]
        found = self.breaks(before, after, f"{where}.{name}")
        defaults = before.get("default"), after.get("default")
        is_kept = _is_same(*defaults) or all(default in _EMPTY for default in defaults)
        if self._is_input and name not in old.get("required", []) and not is_kept:
            found.append(f"{where}.{name} defaulted to {defaults[0]!r}, and now to {defaults[1]!r}")
        return found
