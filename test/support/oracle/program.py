"""A pytest module that does what the file $SPEC says, and appends what really happened to $SPEC.log.

install.js describes the spec, and log.js the log. program.cpp is the same program for GoogleTest.
"""
import atexit
import os
import subprocess
import sys
import time

import pytest

GPU_FAULT = "hipErrorIllegalAddress: an illegal memory access was encountered"
FAILURES = {"fail": "the result is wrong", "fault": GPU_FAULT}
SKIPS = {
    "skip": "this precision is not supported",
    "sick-skip": "there is too little free memory",
    "fault-skip": GPU_FAULT,
}

SPEC = os.environ["SPEC"]
GPU = os.environ.get("ROCR_VISIBLE_DEVICES", "0").split(",")[0]
# In a copy of the program, the id of the process that started it.
PARENT = os.environ.get("COPY_OF")
with open(SPEC) as spec:
    SETTINGS = dict(line.split() for line in spec)
leaks = []


def record(event, name="-", value="-"):
    with open(SPEC + ".log", "a") as log:
        log.write(f"{PARENT or os.getpid()} {GPU} {event} {name} {value}\n")


def take(key):
    """The next word of a setting's list, over all processes. The last word repeats."""
    *first, last = SETTINGS.get(key, "pass").split(",")
    for turn, word in enumerate(first):
        try:
            os.mkdir(f"{SPEC}.turns/{key}{turn}")
            return word
        except FileExistsError:
            pass
    return last


def check_fails(place, suite="-"):
    if PARENT or SETTINGS["check-in"] != place or (take("check") == "pass" and not leaks):
        return False
    leaks.clear()
    record("check-failed", suite)
    return True


def copy_passes(node_id, body):
    command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", node_id]
    return subprocess.call(command, env={**os.environ, "COPY_OF": str(os.getpid()), "COPY_BODY": body}) == 0


def run_case(name, milliseconds, node_id):
    if PARENT:
        record("body", name)
        assert os.environ["COPY_BODY"] == "copy"
        return
    act = take(f"sick:{GPU}" if f"sick:{GPU}" in SETTINGS else f"case:{name}")
    record("start", name, act)
    if take(f"stall:{name}") == "stall" and os.path.exists(SPEC + ".stall"):
        record("stall", name)
        time.sleep(600)
    time.sleep(milliseconds / 1000)
    if act in ("copy", "copy-fail"):
        act = "pass" if copy_passes(node_id, act) else "fail"
    record("finish", name, act)
    if act == "leak":
        leaks.append(name)
    if act in FAILURES:
        pytest.fail(FAILURES[act], pytrace=False)
    if act in SKIPS:
        pytest.skip(SKIPS[act])
    if act == "crash":
        os.abort()
    if act == "exit":
        os._exit(0)
    if act == "hang":
        time.sleep(600)


@pytest.fixture(scope="session", autouse=True)
def global_check():
    yield
    assert not check_fails("global"), "buffers were not freed"


@pytest.fixture(scope="class")
def suite_hooks(request):
    suite = request.cls.__name__[len("Test") :]
    if not PARENT and take(f"set-up:{suite}") != "pass":
        record("set-up-failed", suite)
        raise OSError("the handle could not be created")
    yield
    assert not check_fails("suite", suite), "buffers were not freed"


def after_main():
    sys.stdout.flush()
    exits, hides, aborts = check_fails("exit"), check_fails("silent"), check_fails("abort")
    if check_fails("sanitizer"):
        print(f"=={os.getpid()}==ERROR: LeakSanitizer: detected memory leaks", file=sys.stderr, flush=True)
    record("end")
    if exits:
        os._exit(23)
    if hides:
        os._exit(1)
    if aborts:
        os.abort()


def define_case(name, milliseconds):
    suite, case = name.split(".")
    if f"Test{suite}" not in globals():
        # A fixture of class scope keeps the class in one process, so only suites that need one get it.
        has_hooks = SETTINGS["check-in"] == "suite" or f"set-up:{suite}" in SETTINGS
        marks = [pytest.mark.usefixtures("suite_hooks")] if has_hooks else []
        globals()[f"Test{suite}"] = type(f"Test{suite}", (), {"pytestmark": marks})

    def test(self, request):
        run_case(name, milliseconds, request.node.nodeid)

    setattr(globals()[f"Test{suite}"], f"test_{case}", test)


for key, value in SETTINGS.items():
    if key.startswith("time:"):
        define_case(key[len("time:") :], int(value))

RUNS_CASES = not PARENT and "--collect-only" not in sys.argv
if RUNS_CASES:
    record("process")
    atexit.register(after_main)
if SETTINGS.get("early") in ("all", GPU):
    if RUNS_CASES:
        record("early")
    os._exit(0)
