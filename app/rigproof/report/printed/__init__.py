"""A report as blocks on pages, from which its HTML, Markdown and PDF are all made."""
