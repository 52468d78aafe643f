CREATE EXTENSION IF NOT EXISTS vector;

-- Access

CREATE TABLE tenants (
    id text COLLATE "C" PRIMARY KEY,
    name text NOT NULL,
    created_at timestamptz NOT NULL
);

CREATE TABLE users (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL,
    version integer NOT NULL,
    created_at timestamptz NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    enabled boolean NOT NULL,
    PRIMARY KEY (tenant_id, id)
);

CREATE TABLE keys (
    tenant_id text COLLATE "C" REFERENCES tenants ON DELETE CASCADE,  -- null for a service key
    id uuid PRIMARY KEY,
    name text NOT NULL,
    digest bytea NOT NULL UNIQUE,
    hint text NOT NULL,
    user_id uuid CHECK (user_id IS NULL OR tenant_id IS NOT NULL),
    tenant_ids text[],
    created_at timestamptz NOT NULL,
    revoked_at timestamptz,
    FOREIGN KEY (tenant_id, user_id) REFERENCES users ON DELETE CASCADE
);
CREATE INDEX ON keys (tenant_id, user_id);

CREATE TABLE changes (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id bigint GENERATED ALWAYS AS IDENTITY,
    at timestamptz NOT NULL DEFAULT now(),
    actor text NOT NULL,
    action text NOT NULL,
    kind text NOT NULL,
    subject_id text NOT NULL,
    fields text[] NOT NULL,
    PRIMARY KEY (tenant_id, id)
);

-- Knowledge

CREATE TABLE knowledge_bases (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL,
    version integer NOT NULL,
    created_at timestamptz NOT NULL,
    name text NOT NULL,
    type text NOT NULL,
    audience text NOT NULL CHECK (audience IN ('public', 'staff')),
    description text NOT NULL,
    priority integer NOT NULL,
    enabled boolean NOT NULL,
    chunk_size integer NOT NULL,
    chunk_overlap integer NOT NULL,
    revision bigint NOT NULL DEFAULT 0,
    segment_count integer NOT NULL DEFAULT 0 CHECK (segment_count >= 0),
    PRIMARY KEY (tenant_id, id)
);

CREATE TABLE documents (
    tenant_id text COLLATE "C" NOT NULL,
    id uuid NOT NULL,
    job_id uuid NOT NULL,
    kb_id uuid NOT NULL,
    name text NOT NULL,
    size integer NOT NULL,
    digest bytea NOT NULL,
    created_at timestamptz NOT NULL,
    stage text NOT NULL,
    run integer NOT NULL,
    error text,
    error_code text,
    warnings text[] NOT NULL,
    segment_count integer NOT NULL,
    vector_model text,
    vector_count integer NOT NULL CHECK (vector_count BETWEEN 0 AND segment_count),
    PRIMARY KEY (tenant_id, id),
    UNIQUE (tenant_id, job_id),
    UNIQUE (tenant_id, kb_id, digest),
    FOREIGN KEY (tenant_id, kb_id) REFERENCES knowledge_bases ON DELETE CASCADE
);
CREATE INDEX ON documents (tenant_id, created_at);

CREATE TABLE files (
    tenant_id text COLLATE "C" NOT NULL,
    document_id uuid NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (tenant_id, document_id),
    FOREIGN KEY (tenant_id, document_id) REFERENCES documents ON DELETE CASCADE
);
-- Most formats are compressed already.
ALTER TABLE files ALTER content SET STORAGE EXTERNAL;

CREATE TABLE segments (
    tenant_id text COLLATE "C" NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY,
    kb_id uuid NOT NULL,
    document_id uuid NOT NULL,
    position integer NOT NULL,
    content text NOT NULL,
    headings jsonb NOT NULL,
    page integer,
    terms bytea NOT NULL,
    PRIMARY KEY (tenant_id, id),
    UNIQUE (tenant_id, document_id, position),
    FOREIGN KEY (tenant_id, document_id) REFERENCES documents ON DELETE CASCADE
);
CREATE INDEX ON segments (tenant_id, kb_id, id);
ALTER TABLE segments ALTER terms SET STORAGE EXTERNAL;

CREATE TABLE index_generations (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL,
    model text NOT NULL,
    fingerprint text NOT NULL,
    dimensions integer NOT NULL,
    PRIMARY KEY (tenant_id, id)
);

CREATE TABLE vectors (
    tenant_id text COLLATE "C" NOT NULL,
    segment_id bigint NOT NULL,
    generation_id uuid NOT NULL,
    kb_id uuid NOT NULL,
    embedding halfvec NOT NULL,
    PRIMARY KEY (tenant_id, segment_id, generation_id),
    FOREIGN KEY (tenant_id, segment_id) REFERENCES segments ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, generation_id) REFERENCES index_generations ON DELETE CASCADE
);
CREATE INDEX ON vectors (tenant_id, generation_id, kb_id);
-- An exact scan reads every vector of its scope, which is several times slower when they lie out of line.
ALTER TABLE vectors ALTER embedding SET STORAGE MAIN;

-- Conversations

CREATE TABLE sessions (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id text COLLATE "C" NOT NULL,
    owner text NOT NULL,
    customer_id text,
    channel_type text NOT NULL,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    last_position integer NOT NULL,
    summary text NOT NULL,
    summarised_through integer NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX ON sessions (tenant_id, updated_at);
CREATE INDEX ON sessions (tenant_id, customer_id) WHERE customer_id IS NOT NULL;

CREATE TABLE messages (
    tenant_id text COLLATE "C" NOT NULL,
    id uuid NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    position integer NOT NULL,
    customer_id text,
    role text NOT NULL,
    content text NOT NULL,
    status text NOT NULL,
    created_at timestamptz NOT NULL,
    idempotency_key text,
    writer bigint,  -- the advisory lock of the process that is writing the reply
    answer jsonb,
    PRIMARY KEY (tenant_id, id),
    UNIQUE (tenant_id, session_id, position),
    FOREIGN KEY (tenant_id, session_id) REFERENCES sessions ON DELETE CASCADE
);
CREATE UNIQUE INDEX ON messages (tenant_id, session_id, idempotency_key, role) WHERE idempotency_key IS NOT NULL;

CREATE TABLE traces (
    tenant_id text COLLATE "C" NOT NULL,
    message_id uuid NOT NULL,
    customer_id text,
    steps json NOT NULL,
    PRIMARY KEY (tenant_id, message_id),
    FOREIGN KEY (tenant_id, message_id) REFERENCES messages ON DELETE CASCADE
);

-- The second wall. Outside a tenant the setting is '' or unset, which no row's tenant equals.

DO $$
DECLARE name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['users', 'changes', 'knowledge_bases', 'documents', 'files', 'segments',
                                'index_generations', 'vectors', 'sessions', 'messages', 'traces'] LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY', name);
        EXECUTE format($p$CREATE POLICY tenant ON %I
                          USING (tenant_id = current_setting('casewright.tenant', true))$p$, name);
    END LOOP;
END $$;

ALTER TABLE keys ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON keys USING (coalesce(tenant_id, '') = current_setting('casewright.tenant', true));

ALTER TABLE tenants ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON tenants USING (current_setting('casewright.tenant', true) IN (id, ''));

-- The one way past the wall: whoever presents a key may read that key and its user.
CREATE FUNCTION presented_key(presented bytea) RETURNS TABLE (key keys, holder jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN QUERY SELECT k, to_jsonb(u)
        FROM keys k LEFT JOIN users u ON (u.tenant_id, u.id) = (k.tenant_id, k.user_id)
        WHERE k.digest = presented;
END $$;
REVOKE ALL ON FUNCTION presented_key FROM PUBLIC;

-- The record of changes. It keeps the names of the changed fields, not their values.

CREATE FUNCTION record_change() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE subject jsonb := to_jsonb(coalesce(NEW, OLD));
BEGIN
    IF subject->>'tenant_id' = current_setting('casewright.tenant', true) THEN
        INSERT INTO changes (tenant_id, actor, action, kind, subject_id, fields)
        VALUES (
            subject->>'tenant_id',
            current_setting('casewright.actor'),
            CASE TG_OP WHEN 'INSERT' THEN 'create' ELSE lower(TG_OP) END,
            TG_ARGV[0],
            subject->>'id',
            ARRAY(SELECT key FROM jsonb_each(subject)
                  WHERE TG_OP = 'UPDATE' AND key <> 'version' AND value <> to_jsonb(OLD)->key ORDER BY key)
        );
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER recorded AFTER INSERT OR UPDATE OR DELETE ON users
    FOR EACH ROW EXECUTE FUNCTION record_change('user');
CREATE TRIGGER recorded AFTER INSERT OR UPDATE OR DELETE ON keys
    FOR EACH ROW EXECUTE FUNCTION record_change('key');
CREATE TRIGGER recorded AFTER INSERT OR UPDATE OF version OR DELETE ON knowledge_bases
    FOR EACH ROW EXECUTE FUNCTION record_change('knowledge_base');
CREATE TRIGGER recorded AFTER INSERT OR DELETE ON documents
    FOR EACH ROW EXECUTE FUNCTION record_change('document');
