"""Writes `word TAB 1` for each word. Words end at space, tab, CR, LF and FF."""

import re
import sys

for line in sys.stdin.buffer:
    for word in re.findall(rb"[^ \t\r\n\f]+", line):
        sys.stdout.buffer.write(word + b"\t1\n")
