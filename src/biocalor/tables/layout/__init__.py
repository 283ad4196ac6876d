"""Finding the table in a grid of cells, whether its samples stand in rows, in a certificate or in a long export."""

from biocalor.tables.layout.blocks import in_blocks
from biocalor.tables.layout.grid import Grid, Vocabulary
from biocalor.tables.layout.parameters import parameter_column
from biocalor.tables.layout.wide import wide_table
from biocalor.tables.table import Table

__all__ = ["Grid", "Vocabulary", "find_table", "turned_table"]


def find_table(grid: Grid, name: str, vocabulary: Vocabulary) -> Table | None:
    """The table in a grid, with a row for each sample; None if the grid is empty."""
    if not any(cell for row in grid.stripped for cell in row):
        return None
    return turned_table(grid, name, vocabulary) or in_blocks(wide_table(grid, name, vocabulary), vocabulary)


def turned_table(grid: Grid, name: str, vocabulary: Vocabulary) -> Table | None:
    """The same, only if the parameters stand down the side."""
    if (found := parameter_column(grid.stripped, vocabulary)) is None:
        return None
    from biocalor.tables.layout.certificate import certificates
    from biocalor.tables.layout.long_export import long_table

    return long_table(grid, *found, name, vocabulary) or certificates(grid, found[0], name, vocabulary)
