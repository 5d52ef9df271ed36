"""Tells rocm-ctest about each case of a pytest run, and runs only the cases that it asks for.

It is loaded by whatever Python and pytest a test uses, so it keeps to what Python 2.7 and pytest 3 know.
events.ts reads what it writes. PYTEST_DONT_REWRITE
"""
import json
import os
import re
import sys
from json import dumps
from os import close, getpid, write  # Bound now, because cases replace such functions with mocks.
from os import open as open_descriptor

import pytest

LONGEST_MESSAGE = 4000
APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT


def take_options():
    """Reads PluginOptions and restores the environment, so that a pytest started by a case is not affected."""
    text = os.environ.pop("ROCM_CTEST_PYTEST", None)
    if text is None:
        return None
    options = json.loads(text)
    others = [part for part in os.environ.pop("PYTHONPATH", "").split(":") if part != options["pluginFolder"]]
    if others:
        os.environ["PYTHONPATH"] = ":".join(others)
    return options


class Events(object):
    """One line of JSON for each event, written at once so that a crash loses nothing."""

    def __init__(self, path, run=None):
        self.path = path
        self.pid = getpid()
        self.run = run or self.pid  # An xdist worker reports under its controller's pid.
        self.unwritten = b""

    def send(self, event, **fields):
        if self.path is None or getpid() != self.pid:  # A case has forked.
            return
        self.unwritten += (dumps(dict(fields, event=event, pid=self.run)) + "\n").encode("ascii")
        try:
            # No descriptor is kept, because a case may close all of them, or count them.
            descriptor = open_descriptor(self.path, APPEND, 0o600)
            try:
                self.unwritten = self.unwritten[write(descriptor, self.unwritten):]
            finally:
                close(descriptor)
        except EnvironmentError:
            pass  # The next event tries again.


def case_name(nodeid):
    """The node id without the "@group" that xdist's --dist loadgroup adds, which no listing shows."""
    at = nodeid.rfind("@")
    return nodeid[:at] if at > max(nodeid.rfind("]"), nodeid.rfind("::")) >= 0 else nodeid


def fixture_group(item):
    """The module or class whose fixtures the case shares with others, or None."""
    definitions = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    scopes = set(overrides[-1].scope for overrides in definitions.values() if overrides)
    parts = item.nodeid.split("[")[0].split("::")
    if "module" in scopes:
        return parts[0]
    return "::".join(parts[:2]) if "class" in scopes and len(parts) > 2 else None


def skip_markers(item):
    markers = item.iter_markers() if hasattr(item, "iter_markers") else []
    return [marker.name for marker in markers if marker.name.startswith("skip-")]


def crash_headline(crash):
    """The first line of the exception. Failed assertions all have one type, so they also get their location."""
    line = re.sub(r"^assert ", "AssertionError: assert ", crash.message[:LONGEST_MESSAGE].split("\n")[0])
    if not re.match(r"(AssertionError|Failed)\b", line):
        return line
    return u"%s:%s: %s" % (os.path.basename(str(crash.path)), crash.lineno, line)


def from_failing_line(traceback):
    """Reports quote the start of a message, so the source above the test's failing line is left to the log."""
    text = re.sub(r"(?m)^(_ )+_?\n", "", traceback[traceback.find("\n>   ") + 1 :])
    if len(text) <= 2 * LONGEST_MESSAGE:
        return text
    # withoutSource() recognises source lines by their indent, so no line may lose its start.
    return u"%s\n...\n%s" % (text[:LONGEST_MESSAGE], text[-LONGEST_MESSAGE:].partition("\n")[2])


def describe_failure(report):
    crash = getattr(report.longrepr, "reprcrash", None)
    traceback = u"%s" % (report.longrepr,)
    if crash is None:
        return traceback[-LONGEST_MESSAGE:]
    phase = {"setup": "In set-up: ", "teardown": "In tear-down: "}.get(getattr(report, "when", None), "")
    # pytest prints tracebacks only at its end, so after a crash this is the only copy.
    words = u"%s%s\n%s" % (phase, crash_headline(crash), from_failing_line(traceback))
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
        config.hook.pytest_deselected(items=[item for item in items if case_name(item.nodeid) not in names])
        items[:] = [item for item in items if case_name(item.nodeid) in names]


class WorkerHooks(object):
    """Detects what pytest's reports omit. It lives in the process that runs the cases: under xdist, a worker."""

    def __init__(self, events):
        self.events = events
        self.shared_errors = []
        self.first_failures = {}

    def pytest_sessionstart(self):
        # pytest-timeout has no hook for an expiry, and its thread method ends the process without a report.
        plugin = sys.modules.get("pytest_timeout")
        for name in ("timeout_sigalrm", "timeout_timer"):
            if hasattr(plugin, name):
                setattr(plugin, name, self.wrap_timeout_handler(getattr(plugin, name)))

    def wrap_timeout_handler(self, expire):
        def report_timeout(item, *args, **keywords):
            __tracebackhide__ = True
            self.events.send("timedOut", name=case_name(item.nodeid))
            return expire(item, *args, **keywords)

        return report_timeout

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef):
        if fixturedef.scope != "function":
            self.watch_finalizers(fixturedef, u"the %s fixture %s" % (fixturedef.scope, fixturedef.argname))
        yield

    def pytest_collectstart(self, collector):
        self.watch_finalizers(collector, collector.nodeid or u"the session")

    def watch_finalizers(self, owner, title):
        # pytest blames a failed tear-down of a shared fixture on whichever case ran last.
        if "addfinalizer" not in vars(owner):
            add = owner.addfinalizer
            owner.addfinalizer = lambda finalizer: add(lambda: self.tear_down(title, finalizer))

    def tear_down(self, title, finalizer):
        __tracebackhide__ = True
        try:
            finalizer()
        except (Exception, SystemExit, pytest.fail.Exception) as error:
            if not any(error is known for known in self.shared_errors):
                self.shared_errors.append(error)
                self.events.send("error", message=(u"In the tear-down of %s: %r" % (title, error))[:LONGEST_MESSAGE])
            raise

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_sessionfinish(self):
        error = ((yield).excinfo or [None, None])[1]
        if error is not None:
            self.events.send("error", message=(u"At the end of the session: %r" % (error,))[:LONGEST_MESSAGE])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item, call):
        """Remembers first failures, because a plugin that retries a case may hide them from other hooks."""
        report = (yield).get_result()
        error = getattr(call.excinfo, "value", None)
        if report.when == "teardown" and any(error is known for known in self.shared_errors):
            report.rocm_ctest_shared = True
        elif report.failed:
            self.first_failures.setdefault(item.nodeid, describe_failure(report))
        elif report.when == "call" and item.nodeid in self.first_failures:
            report.rocm_ctest_earlier = self.first_failures[item.nodeid]


class MarkedStatus(int):
    """Equal to pytest's exit code for failed cases, but distinguishable by identity from a 1 that a hook sets."""

    name = "TESTS_FAILED"
    value = 1


class Reporter(object):
    """Turns pytest's reports into events. Under xdist it runs only in the controller, which gets all reports."""

    def __init__(self, events, lists, setup_only):
        self.events = events
        self.lists = lists
        self.setup_only = setup_only
        self.results = {}
        self.skipped_files = []
        self.busy_workers = set()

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
            self.events.send("collected", count=len(session.items), skippedFiles=self.skipped_files)
        if not self.lists:
            return
        self.events.send(
            "listing",
            names=[case_name(item.nodeid) for item in session.items],
            groups=[fixture_group(item) for item in session.items],
            skipMarkers=[skip_markers(item) for item in session.items],
            skippedFiles=self.skipped_files,
            paths=[str(path) for path in config.args],
            configFile=str(getattr(config, "inipath", None) or getattr(config, "inifile", None) or ""),
            startsWorkers=bool(getattr(config.option, "numprocesses", None)),
        )

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids):
        self.events.send("collected", count=len(ids), skippedFiles=self.skipped_files)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node, error):
        if error and node in self.busy_workers:
            self.events.send("doubtfulEnd")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self, nodeid):
        self.events.send("started", name=case_name(nodeid))

    def pytest_runtest_logreport(self, report):
        name = case_name(report.nodeid)
        if report.outcome == "rerun":  # pytest-rerunfailures starts the case again, also after a worker's crash.
            self.results[name] = {"status": None, "seconds": 0, "earlier": describe_failure(report)}
            return
        result = self.results.setdefault(name, {"status": None, "seconds": 0})
        is_subtest = hasattr(report, "context")
        worker_died = report.when not in ("setup", "call", "teardown")
        if not is_subtest:
            result["seconds"] += getattr(report, "duration", 0)
        if hasattr(report, "rocm_ctest_earlier"):
            result["earlier"] = report.rocm_ctest_earlier
        if report.failed and result["status"] != "failed" and not hasattr(report, "rocm_ctest_shared"):
            result.update(status="failed", message=describe_failure(report))
            self.events.send("failing", name=name, message=result["message"])
        elif report.skipped and not is_subtest and result["status"] in (None, "passed"):
            result.update(status="skipped", message=describe_skip(report))
        elif result["status"] is None and not is_subtest and (report.when == "call" or self.setup_only):
            result["status"] = "passed"
            if self.setup_only:
                result.update(status="skipped", message="pytest was told to run only the fixtures")
        if worker_died:
            result["status"] = "crashed"
        # A tear-down with no result before it ends an attempt that a plugin will repeat.
        if worker_died or (report.when == "teardown" and result["status"]):
            if result["status"] == "passed":
                self.busy_workers.add(getattr(report, "node", None))
            self.events.send("finished", name=name, **self.results.pop(name))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session):
        """Detects a hook that sets the exit code to 1, which a failed case would otherwise mask."""
        own = session.exitstatus
        if own == 1:
            session.exitstatus = marked = MarkedStatus(own)
        yield
        if own == 1 and session.exitstatus is marked:
            session.exitstatus = own
        elif own == 1:
            self.events.send("doubtfulEnd")

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self):
        self.events.send("ended")
        if self.events.unwritten:
            write(2, b"\nrocm-ctest could not record the cases of this run.\n")


OPTIONS = take_options() or {}
EVENTS = Events(OPTIONS.get("events"))
EVENTS.send("loaded")
active_configs = []


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config):
    """Caps xdist's workers. As a wrapper it runs before xdist's own hook, which computes their number."""
    most = None if active_configs else OPTIONS.get("workers")
    if most and hasattr(config.option, "maxprocesses"):
        config.option.maxprocesses = min(most, config.option.maxprocesses or most)
    yield


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    if node.config is active_configs[0]:
        node.workerinput["rocm_ctest"] = dict(OPTIONS, run=EVENTS.run)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    # Ignore a nested session, which means that a case has called pytest.main().
    options = {} if active_configs else OPTIONS
    active_configs.append(config)
    config.add_cleanup(active_configs.pop)
    manager = config.pluginmanager
    # Hide this plugin from pytest's header, so that ctest's patterns see the same output as without it.
    listed = getattr(manager, "_plugin_distinfo", [])
    listed[:] = [pair for pair in listed if getattr(pair[0], "__name__", None) != __name__]
    shared = options or getattr(config, "workerinput", {}).get("rocm_ctest", {})
    if shared.get("names"):
        manager.register(Selector(shared["names"]))
    if shared.get("events"):
        manager.register(WorkerHooks(EVENTS if options else Events(shared["events"], shared["run"])))
    if options.get("noReport"):
        config.option.xmlpath = None
    if options:
        EVENTS.send("began")
        setup_only = config.getoption("setuponly", False) or config.getoption("setupplan", False)
        manager.register(Reporter(EVENTS, options.get("lists"), setup_only))
