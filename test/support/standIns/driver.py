"""Stands in for rocBLAS's driver: takes no GoogleTest flags, relays trimmed lines through Python's buffer, and
exits with 1 for any failure, so that a signal is lost."""
import argparse
import subprocess
import sys

parser = argparse.ArgumentParser()
parser.add_argument("program")
parser.add_argument("-t", required=True)
options = parser.parse_args()

child = subprocess.Popen(
    f"STYLE=rocblas '{options.program}' --gtest_output=xml --gtest_color=yes --gtest_filter='*'",
    shell=True,
    stdout=subprocess.PIPE,
    stderr=subprocess.STDOUT,
    text=True,
)
for line in child.stdout:
    print(line.strip())
sys.exit(1 if child.wait() else 0)
