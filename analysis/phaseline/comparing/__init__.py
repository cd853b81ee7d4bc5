"""Sets two results side by side."""

ENDINGS = (".html", ".csv", ".tex")
