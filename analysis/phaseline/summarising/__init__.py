"""The tables and lines that a summary, a report and a LaTeX export share."""
