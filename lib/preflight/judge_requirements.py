"""Judges requirements against what this interpreter has installed.

The argument is a JSON file with a list of {"text", "constraint"}. The answer is one line that starts with
MARK: {"results": [{"state", "detail"}]} in the same order, or {"unavailable": why}. A state is "met",
"unmet", "other-version" (the line pins one version, and another is installed), "inapplicable" or "unjudged".

It runs in the tests' interpreter, which may be as old as Python 3.6.
"""

import importlib
import json
import re
import sys

MARK = "rocm-ctest requirements: "


def first_module(*names):
    for name in names:
        try:
            return importlib.import_module(name)
        except Exception:  # A broken copy is as good as none.
            pass
    return None


def normalize(name):
    return re.sub(r"[-_.]+", "-", name).lower()


class Judge:
    def __init__(self, requirements, metadata):
        self.parse = requirements.Requirement
        self.version = importlib.import_module(requirements.__package__ + ".version").Version
        self.metadata = metadata
        self.installed = None

    def check(self, text, constraint):
        try:
            requirement = self.parse(text)
        except ValueError:
            return "unjudged", "it is not a package name with versions"
        try:
            if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
                return "inapplicable", ""
            if constraint and self.find(requirement.name) is None:
                return "inapplicable", ""
            shortfall = self.shortfall(requirement, set())
            if shortfall and self.lacks_only_the_pin(requirement):
                return "other-version", shortfall
        except Exception as error:  # Odd metadata of one package must not hide the other results.
            return "unjudged", str(error) or type(error).__name__
        return ("unmet", shortfall) if shortfall else ("met", "")

    def lacks_only_the_pin(self, requirement):
        if not any(clause.operator in ("==", "===") for clause in requirement.specifier):
            return False
        return not self.shortfall(self.parse("{}[{}]".format(requirement.name, ",".join(requirement.extras))), set())

    def shortfall(self, requirement, seen):
        distribution = self.find(requirement.name)
        if distribution is None:
            return "{} is not installed".format(requirement.name)
        found = distribution.version
        # A pre-release that is installed counts, as it does for pip.
        if requirement.specifier and not requirement.specifier.contains(self.version(found), prereleases=True):
            return "{} {} is installed".format(requirement.name, found)
        for extra in sorted(requirement.extras):
            if (normalize(requirement.name), extra) in seen:
                continue
            seen.add((normalize(requirement.name), extra))
            for needed in self.added_by(extra, distribution):
                shortfall = self.shortfall(needed, seen)
                if shortfall:
                    return "the extra {} needs {}{}, and {}".format(extra, needed.name, needed.specifier, shortfall)
        return None

    def added_by(self, extra, distribution):
        for needed in map(self.parse, distribution.requires or []):
            marker = needed.marker
            if marker and marker.evaluate({"extra": extra}) and not marker.evaluate({"extra": ""}):
                yield needed

    def find(self, name):
        try:
            return self.metadata.distribution(name)
        except self.metadata.PackageNotFoundError:
            pass
        # Older versions of importlib.metadata miss a name that is spelt with other punctuation.
        if self.installed is None:
            self.installed = {}
            for distribution in self.metadata.distributions():
                self.installed.setdefault(normalize(distribution.metadata.get("Name") or ""), distribution)
        return self.installed.get(normalize(name))


def answer(entries):
    requirements = first_module("packaging.requirements", "pip._vendor.packaging.requirements")
    if requirements is None:
        return {"unavailable": "packaging"}
    metadata = first_module("importlib.metadata", "importlib_metadata")
    if metadata is None:
        return {"unavailable": "importlib_metadata"}
    judge = Judge(requirements, metadata)
    results = (judge.check(entry["text"], entry["constraint"]) for entry in entries)
    return {"results": [{"state": state, "detail": detail} for state, detail in results]}


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as stream:
        print("\n" + MARK + json.dumps(answer(json.load(stream))))
