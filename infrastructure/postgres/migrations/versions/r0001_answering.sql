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

-- Models. Secrets inside the JSON are encrypted.

CREATE TABLE model_settings (
    tenant_id text COLLATE "C" PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    value jsonb NOT NULL
);

CREATE TABLE model_calls (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    at timestamptz NOT NULL,
    model text NOT NULL,
    prompt_tokens bigint NOT NULL,
    completion_tokens bigint NOT NULL,
    estimated boolean NOT NULL,
    cost numeric
);
CREATE INDEX ON model_calls (tenant_id, at);

CREATE TABLE call_rates (
    tenant_id text COLLATE "C" PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    minute timestamptz NOT NULL,
    calls integer NOT NULL
);

-- Knowledge. Secondary indexes do not begin with the tenant: a plan made while a table was small could take such
-- an index for a look-up by primary key, and would then read all the tenant's rows each time.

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
    source jsonb,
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
    kind text NOT NULL,
    origins text[] NOT NULL DEFAULT '{}',
    customer_id text,
    replaces uuid,
    edited boolean NOT NULL,
    stage text NOT NULL,
    run integer NOT NULL,
    error text,
    error_code text,
    warnings text[] NOT NULL,
    segment_count integer NOT NULL,
    generation_id uuid,
    vector_count integer NOT NULL CHECK (vector_count BETWEEN 0 AND segment_count),
    PRIMARY KEY (tenant_id, id),
    UNIQUE (job_id),
    UNIQUE (kb_id, digest),
    FOREIGN KEY (tenant_id, kb_id) REFERENCES knowledge_bases ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, replaces) REFERENCES documents ON DELETE SET NULL (replaces)
);
CREATE INDEX ON documents (replaces) WHERE replaces IS NOT NULL;
CREATE INDEX ON documents (kb_id, name);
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
    key bigint GENERATED ALWAYS AS IDENTITY,
    id uuid NOT NULL,
    kb_id uuid NOT NULL,
    document_id uuid NOT NULL,
    position integer NOT NULL,
    content text NOT NULL,
    headings jsonb NOT NULL,
    page integer,
    entry jsonb,
    enabled boolean NOT NULL DEFAULT true,
    terms bytea NOT NULL,
    generation_id uuid,  -- the latest that has its vectors
    PRIMARY KEY (tenant_id, key),
    UNIQUE (id),
    UNIQUE (document_id, position),
    FOREIGN KEY (tenant_id, document_id) REFERENCES documents ON DELETE CASCADE
);
CREATE INDEX ON segments (kb_id, tenant_id, key) WHERE enabled;
ALTER TABLE segments ALTER terms SET STORAGE EXTERNAL;

CREATE TABLE vector_indexes (
    tenant_id text COLLATE "C" PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    value jsonb NOT NULL
);

CREATE TABLE vectors (
    tenant_id text COLLATE "C" NOT NULL,
    key bigint NOT NULL,
    generation_id uuid NOT NULL,
    kb_id uuid NOT NULL,
    embedding halfvec NOT NULL,
    PRIMARY KEY (tenant_id, key, generation_id),
    FOREIGN KEY (tenant_id, key) REFERENCES segments ON DELETE CASCADE
);
CREATE INDEX ON vectors (kb_id);
-- An exact scan reads every vector of its scope, which is several times slower when they lie out of line.
ALTER TABLE vectors ALTER embedding SET STORAGE MAIN;

-- Apart from the vectors, which a search scans: these are read only for its shortlist.
CREATE TABLE sentence_vectors (
    tenant_id text COLLATE "C" NOT NULL,
    key bigint NOT NULL,
    generation_id uuid NOT NULL,
    packed bytea NOT NULL,
    PRIMARY KEY (tenant_id, key, generation_id),
    FOREIGN KEY (tenant_id, key, generation_id) REFERENCES vectors ON DELETE CASCADE
);
ALTER TABLE sentence_vectors ALTER packed SET STORAGE EXTERNAL;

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
                                'vector_indexes', 'vectors', 'sentence_vectors', 'model_settings', 'model_calls',
                                'call_rates', 'sessions', 'messages', 'traces'] LOOP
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
            coalesce(subject->>'id', subject->>'tenant_id'),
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
CREATE TRIGGER recorded AFTER INSERT OR UPDATE ON model_settings
    FOR EACH ROW EXECUTE FUNCTION record_change('model_settings');
