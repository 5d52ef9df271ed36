"""Tells rocm-ctest about each case of a pytest run, and runs only the cases that it asks for.

It is loaded by whatever Python and pytest a test uses, so it keeps to what Python 2.7 and pytest 3 know.
events.ts reads what it writes. PYTEST_DONT_REWRITE
"""
import json
import os
from json import dumps
from os import close, getpid, write  # Bound now, because cases replace such functions with mocks.
from os import open as open_descriptor

import pytest

LONGEST_MESSAGE = 4000
APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT


def take_orders():
    """Also puts the environment back as the test had it, so that a pytest that a case starts is left alone."""
    text = os.environ.pop("ROCM_CTEST_PYTEST", None)
    if text is None:
        return None
    orders = json.loads(text)
    others = [part for part in os.environ.pop("PYTHONPATH", "").split(":") if part != orders["pluginFolder"]]
    if others:
        os.environ["PYTHONPATH"] = ":".join(others)
    return orders


class Events(object):
    """One line of JSON for each event, written at once so that a crash loses nothing."""

    def __init__(self, path):
        self.path = path
        self.pid = getpid()
        self.unwritten = b""

    def send(self, event, **fields):
        if self.path is None or getpid() != self.pid:  # A case has forked.
            return
        self.unwritten += (dumps(dict(fields, event=event, pid=self.pid)) + "\n").encode("ascii")
        try:
            # No descriptor is kept, because a case may close all of them, or count them.
            descriptor = open_descriptor(self.path, APPEND, 0o600)
            try:
                self.unwritten = self.unwritten[write(descriptor, self.unwritten):]
            finally:
                close(descriptor)
        except EnvironmentError:
            pass  # The next event tries again.


def name_of(nodeid):
    """Without the "@group" that xdist's --dist loadgroup adds, which no listing shows."""
    at = nodeid.rfind("@")
    return nodeid[:at] if at > max(nodeid.rfind("]"), nodeid.rfind("::")) >= 0 else nodeid


def group_of(item):
    """The module or class whose fixtures the case shares with others, or None."""
    definitions = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    scopes = set(overrides[-1].scope for overrides in definitions.values() if overrides)
    parts = item.nodeid.split("[")[0].split("::")
    if "module" in scopes:
        return parts[0]
    return "::".join(parts[:2]) if "class" in scopes and len(parts) > 2 else None


def skip_markers_of(item):
    markers = item.iter_markers() if hasattr(item, "iter_markers") else []
    return [marker.name for marker in markers if marker.name.startswith("skip-")]


def describe_failure(report):
    crash = getattr(report.longrepr, "reprcrash", None)
    traceback = u"%s" % (report.longrepr,)
    if crash is None:
        return traceback[-LONGEST_MESSAGE:]
    phase = {"setup": "In set-up: ", "teardown": "In tear-down: "}.get(getattr(report, "when", None), "")
    # pytest prints tracebacks only at its end, so after a crash this is the only copy.
    words = u"%s%s\n\n%s" % (phase, crash.message[:LONGEST_MESSAGE], traceback[-LONGEST_MESSAGE:])
    # What the case printed may be all that shows a fault of the GPU.
    for title, text in getattr(report, "sections", []):
        if title.startswith("Captured std") and text.strip():
            words += u"\n%s:\n%s" % (title, text.rstrip()[-LONGEST_MESSAGE // 2 :])
    return words


def describe_skip(report):
    if hasattr(report, "wasxfail"):
        return u"Expected to fail: %s" % report.wasxfail if report.wasxfail else u"Expected to fail"
    reason = report.longrepr[-1] if isinstance(report.longrepr, (tuple, list)) else report.longrepr
    return (u"%s" % (reason,))[:LONGEST_MESSAGE]


class Selector(object):
    def __init__(self, path):
        self.path = path

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config, items):
        yield  # The test's own hooks and filters come first, and see every case.
        with open(self.path, "rb") as file:
            names = set(json.loads(file.read().decode("utf-8")))
        config.hook.pytest_deselected(items=[item for item in items if name_of(item.nodeid) not in names])
        items[:] = [item for item in items if name_of(item.nodeid) in names]

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node):
        node.workerinput["rocm_ctest_names"] = self.path


class Reporter(object):
    """Under xdist this runs in the controlling process alone, which hears from every worker."""

    def __init__(self, events, lists, setup_only):
        self.events = events
        self.lists = lists
        self.setup_only = setup_only
        self.results = {}
        self.skipped_files = []

    def pytest_collectreport(self, report):
        if report.failed:
            self.events.send("error", message=u"Collecting %s: %s" % (report.nodeid, describe_failure(report)))
        elif report.skipped:
            self.skipped_files.append(u"%s (%s)" % (report.nodeid, describe_skip(report)))

    def pytest_internalerror(self, excrepr):
        self.events.send("error", message=(u"%s" % (excrepr,))[-LONGEST_MESSAGE:])

    def pytest_keyboard_interrupt(self):
        self.events.send("interrupted")  # Also by pytest.exit(), which can give any exit code.

    def pytest_collection_finish(self, session):
        config = session.config
        if not config.option.collectonly:
            self.events.send("collected", count=len(session.items))
        if not self.lists:
            return
        self.events.send(
            "listing",
            names=[name_of(item.nodeid) for item in session.items],
            groups=[group_of(item) for item in session.items],
            skipMarkers=[skip_markers_of(item) for item in session.items],
            skippedFiles=self.skipped_files,
            paths=[str(path) for path in config.args],
            configFile=str(getattr(config, "inipath", None) or getattr(config, "inifile", None) or ""),
            startsWorkers=bool(getattr(config.option, "numprocesses", None)),
        )

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids):
        self.events.send("collected", count=len(ids))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self, nodeid):
        self.events.send("started", name=name_of(nodeid))

    def pytest_runtest_logreport(self, report):
        name = name_of(report.nodeid)
        if report.outcome == "rerun":  # pytest-rerunfailures starts the case again.
            self.results[name] = None
            return
        if report.when == "teardown" and self.results.get(name, True) is None:
            return
        result = self.results[name] = self.results.get(name) or {"status": "passed", "seconds": 0}
        is_subtest = hasattr(report, "context")
        worker_died = report.when not in ("setup", "call", "teardown")
        if not is_subtest:
            result["seconds"] += getattr(report, "duration", 0)
        if report.failed and result["status"] != "failed":
            result.update(status="failed", message=describe_failure(report))
            self.events.send("failing", name=name, message=result["message"])
        elif report.skipped and not is_subtest and result["status"] == "passed":
            result.update(status="skipped", message=describe_skip(report))
        elif report.when == "setup" and result["status"] == "passed" and self.setup_only:
            result.update(status="skipped", message="pytest was told to run only the fixtures")
        if worker_died:
            result["status"] = "crashed"
        if worker_died or report.when == "teardown":
            self.events.send("finished", name=name, **self.results.pop(name))

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self):
        self.events.send("ended")
        if self.events.unwritten:
            write(2, b"\nrocm-ctest could not record the cases of this run.\n")


ORDERS = take_orders() or {}
EVENTS = Events(ORDERS.get("events"))
EVENTS.send("loaded")
runs_in_progress = []


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config):
    """A wrapper comes before xdist's own hook, which works out the number of workers."""
    most = None if runs_in_progress else ORDERS.get("workers")
    if most and hasattr(config.option, "maxprocesses"):
        config.option.maxprocesses = min(most, config.option.maxprocesses or most)
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    # A run inside another is none of our business: a case has called pytest.main().
    orders = {} if runs_in_progress else ORDERS
    runs_in_progress.append(config)
    config.add_cleanup(runs_in_progress.pop)
    manager = config.pluginmanager
    # The test's patterns must see the same header as without this plugin.
    listed = getattr(manager, "_plugin_distinfo", [])
    listed[:] = [pair for pair in listed if getattr(pair[0], "__name__", None) != __name__]
    names = orders.get("names") or getattr(config, "workerinput", {}).get("rocm_ctest_names")
    if names:
        manager.register(Selector(names))
    if orders.get("noReport"):
        config.option.xmlpath = None
    if orders:
        EVENTS.send("began")
        setup_only = config.getoption("setuponly", False) or config.getoption("setupplan", False)
        manager.register(Reporter(EVENTS, orders.get("lists"), setup_only))
