"""The project-wide pages that are generated from the read tables, such as ROADMAP.md."""
