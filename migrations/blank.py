"""The statements that make a new database. They are what the migrations give, kept so that nobody waits for Alembic.

After adding a migration, write them again with `python -m xledger.migrations.blank`. A test asks for that.
"""

import os
import sqlite3
from contextlib import closing

_PATH = os.path.join(os.path.dirname(__file__), "blank.sql")
_END = ";\n\n"


def statements() -> list[str]:
    with open(_PATH, encoding="utf-8") as file:
        return file.read().split(_END)[:-1]


def from_migrations() -> list[str]:
    from xledger.migrations import HEAD, runner

    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        with runner.schema_change(db) as connection:
            runner.upgrade(connection)
        made = db.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL ORDER BY type != 'table', name")
        tidy = ["\n".join(line.rstrip().expandtabs(4) for line in sql.strip().splitlines()) for (sql,) in made]
    return [*tidy, f"INSERT INTO alembic_version VALUES ('{HEAD}')"]


if __name__ == "__main__":
    with open(_PATH, "w", encoding="utf-8", newline="\n") as file:
        file.writelines(statement + _END for statement in from_migrations())
