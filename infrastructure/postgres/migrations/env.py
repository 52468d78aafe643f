from alembic import context

# `migrate` opens the transaction, so that all steps and the grants after them succeed or fail as one.
context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
