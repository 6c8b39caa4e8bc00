"""Results for a paper or a spreadsheet. See docs/reference/export.md."""
