import asyncio

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import exc, text

from domain.access.actor import Actor
from domain.errors import Unavailable
from infrastructure.postgres.database import Database
from infrastructure.postgres.migrate import migrate
from infrastructure.postgres.tables import metadata
from infrastructure.postgres.vault import Vault
from tests.support.shop import ABOUT_RETURNS

OUR_TABLES = "SELECT oid, relname FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace"


@pytest.fixture
def owner(server):
    with psycopg.connect(server.settings["database_url"], autocommit=True) as connection:
        yield connection


def as_the_product(server, tenant, statement):
    async def run():
        database = Database(server.settings["database_url"], 1, Vault("unused"))
        try:
            async with database.transaction(Actor.system(tenant)) as rows:
                return (await rows.connection.execute(text(statement))).all()
        finally:
            await database.close()

    return asyncio.run(run())


def tenant_tables(owner):
    names = {name for _, name in owner.execute(OUR_TABLES) if not name.startswith(("procrastinate_", "alembic_"))}
    return sorted(names - {"tenants"})


def test_a_query_that_forgets_its_tenant_still_sees_no_other(server, owner, quoting_shop):
    quoting_shop.ask(ABOUT_RETURNS)
    stranger = server.new_tenant().tenant
    everything = " UNION ".join(f"SELECT '{table}', tenant_id FROM {table}" for table in tenant_tables(owner))

    own = as_the_product(server, quoting_shop.tenant, everything)

    assert {tenant for _, tenant in own} == {quoting_shop.tenant}
    assert {"segments", "vectors", "messages", "traces", "files"} <= {table for table, _ in own}
    assert {tenant for _, tenant in as_the_product(server, stranger, everything)} == {stranger}
    assert {tenant for _, tenant in as_the_product(server, None, everything)} <= {None}


def test_every_table_has_row_security_and_every_foreign_key_the_tenant(owner):
    tables = tenant_tables(owner)
    assert (
        owner.execute(
            "SELECT relname FROM pg_class WHERE relname = ANY(%s) AND NOT relrowsecurity", [tables]
        ).fetchall()
        == []
    )
    keys = owner.execute(
        "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE contype = 'f'"
        " AND conrelid::regclass::text = ANY(%s)",
        [tables],
    ).fetchall()
    assert {key.partition("(")[2][:9] for (key,) in keys} == {"tenant_id"}


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO users VALUES ('{other}', gen_random_uuid(), 1, now(), 'x', 'admin', true)",
        "DELETE FROM changes",
        "ALTER TABLE users DISABLE ROW LEVEL SECURITY",
    ],
)
def test_queries_cannot_do_what_only_the_owner_may(server, admin, statement):
    with pytest.raises(exc.ProgrammingError) as refused:
        as_the_product(server, admin.tenant, statement.format(other=server.new_tenant().tenant))
    assert isinstance(refused.value.orig, psycopg.errors.InsufficientPrivilege)


def test_the_declared_columns_are_the_migrated_ones(owner):
    for table in metadata.tables.values():
        found = owner.execute("SELECT column_name FROM information_schema.columns WHERE table_name = %s", [table.name])
        assert {name for (name,) in found} == set(table.columns.keys()), table.name


def test_an_ordinary_database_user_is_told_what_to_ask_for_and_then_serves(new_database, own_server):
    url = new_database()
    with psycopg.connect(url, autocommit=True) as administrator:
        administrator.execute("CREATE ROLE modest LOGIN; CREATE EXTENSION vector")
        administrator.execute(f"ALTER DATABASE {conninfo_to_dict(url)['dbname']} OWNER TO modest")
        url = make_conninfo(url, user="modest")
        with pytest.raises(Unavailable, match="must run this once") as refused:
            migrate(url)
        administrator.execute(refused.value.message.partition("once: ")[2])

    admin = own_server(database_url=url).start().new_tenant()
    admin.index("hours.txt", "The shop opens at nine.")

    assert admin.ask("When does the shop open?")["sources"][0]["source"] == "hours.txt"


def test_a_database_from_a_newer_version_is_refused(new_database):
    migrate(url := new_database())
    with psycopg.connect(url) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Unavailable, match="newer"):
        migrate(url)
