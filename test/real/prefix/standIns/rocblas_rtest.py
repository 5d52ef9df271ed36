"""Stands in for rocBLAS's test driver, in the ways that matter to a runner.

It takes the name of a set and no GoogleTest flags, runs that set's command in a shell, and relays its output
trimmed, with stderr merged in. Any failure becomes exit code 1, so the signal of a crash is lost.
"""
import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

script = Path(__file__).resolve()
commands = json.loads(script.with_suffix(".json").read_text())

parser = argparse.ArgumentParser()
parser.add_argument("-t", "--test", required=True, choices=commands)
options = parser.parse_args()

os.environ["PATH"] = f"{script.parent}{os.pathsep}{os.environ['PATH']}"
# Newer versions of rocblas-test than Debian's print only their failing cases by default.
os.environ.setdefault("GTEST_LISTENER", "NO_PASS_LINE_IN_LOG")
with subprocess.Popen(
    commands[options.test], shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
) as program:
    for line in program.stdout:
        print(line.strip())
sys.exit(0 if program.returncode == 0 else 1)
