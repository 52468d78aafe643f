from pathlib import Path
from typing import Any

import psycopg
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, NullPool, create_engine, exc

from domain.errors import Unavailable

_ONE_AT_A_TIME = "SELECT pg_advisory_xact_lock(hashtextextended('casewright migration', 0))"

# Given at every start, so that a dump restored without its privileges, or under another owner, works.
_GRANTS = """
GRANT USAGE ON SCHEMA {schema} TO {role};
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {schema} TO {role};
GRANT USAGE ON ALL SEQUENCES IN SCHEMA {schema} TO {role};
GRANT EXECUTE ON FUNCTION presented_key TO {role};
REVOKE UPDATE, DELETE ON changes FROM {role};
REVOKE ALL ON alembic_version FROM {role};
"""


def migrate(url: str) -> None:
    try:
        conninfo_to_dict(url)
    except psycopg.Error:  # its message would quote the password
        raise Unavailable("The database URL is malformed. Percent-encode any % @ : / in its password.") from None
    engine = create_engine(
        "postgresql+psycopg://", creator=lambda: psycopg.connect(url, connect_timeout=10), poolclass=NullPool
    )
    try:
        with engine.begin() as connection:
            cursor: Any = connection.connection.cursor()
            cursor.execute(_ONE_AT_A_TIME)
            _check_server(cursor)
            _upgrade(connection)
            _prepare_role(cursor)
    except (exc.DBAPIError, psycopg.Error) as error:
        cause = getattr(error, "orig", error)
        raise Unavailable(f"The database cannot be used: {cause}") from error


def _check_server(cursor: psycopg.Cursor[Any]) -> None:
    recent = cursor.execute(
        "SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"
        " AND string_to_array(coalesce(installed_version, default_version), '.')::int[] >= '{0,8}'"
    )
    if not recent.fetchone():
        raise Unavailable("The database needs the pgvector extension, version 0.8 or later.")
    if cursor.connection.info.server_version < 150000:
        raise Unavailable("The database must be PostgreSQL 15 or later.")
    if cursor.connection.info.parameter_status("server_encoding") != "UTF8":
        raise Unavailable("The database must be created with ENCODING 'UTF8'.")


def _upgrade(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if MigrationContext.configure(connection).get_current_revision() not in {None, *known}:
        raise Unavailable("The database was written by a newer Casewright, or by another program.")
    command.upgrade(config, "head")


def _prepare_role(cursor: psycopg.Cursor[Any]) -> None:
    """Owners and superusers pass row-level security, so queries run as a role that is neither."""
    [(owner, role, schema)] = cursor.execute("SELECT session_user, (session_user || '_app')::name, current_schema()")
    names = {"owner": sql.Identifier(owner), "role": sql.Identifier(role), "schema": sql.Identifier(schema)}
    create = sql.SQL("CREATE ROLE {role} NOLOGIN; GRANT {role} TO {owner};").format(**names)
    found = cursor.execute("SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = %s", [role]).fetchone()
    if found and found[0]:
        raise Unavailable(f"The database role {role} must not be SUPERUSER or BYPASSRLS.")
    try:
        if not found:
            cursor.execute(create)
        cursor.execute(sql.SQL("SET LOCAL ROLE {role}; RESET ROLE").format(**names))
    except psycopg.errors.InsufficientPrivilege as error:
        raise Unavailable(f"The database's administrator must run this once: {create.as_string()}") from error
    cursor.execute(sql.SQL(_GRANTS).format(**names))
