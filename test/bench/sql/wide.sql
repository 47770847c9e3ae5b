-- Five TOC entries for each of :tables tables: TABLE, TABLE DATA, CONSTRAINT, INDEX and COMMENT.
select format('create table t%1$s(id int primary key, name text not null, created_at timestamptz default now(), amount numeric(12,2)); create index on t%1$s(created_at); comment on table t%1$s is ''table %1$s''', lpad(g::text,5,'0')) from generate_series(1,:tables) g \gexec
