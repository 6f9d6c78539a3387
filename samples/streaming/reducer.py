"""Adds up the counts of each word. Equal words come together, so it serves as the combiner too."""

import itertools
import sys

pairs = (line.rsplit(b"\t", 1) for line in sys.stdin.buffer)
for word, group in itertools.groupby(pairs, key=lambda pair: pair[0]):
    sys.stdout.buffer.write(b"%s\t%d\n" % (word, sum(int(count) for _, count in group)))
