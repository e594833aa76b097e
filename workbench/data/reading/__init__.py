"""The parts of `read_table`: each format, the layout of a sheet of cells, and its columns."""
