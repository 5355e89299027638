"""Measures the library, and prints the tables of docs/costs.md."""

import host
from page import summary
from terms import HOST_SHAPES

races, tables = host.measure(HOST_SHAPES)
for table in [*tables, summary(races)]:
    print(table)
