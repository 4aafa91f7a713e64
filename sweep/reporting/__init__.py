"""Results for people: words, tables, charts, pages and the terminal."""
