-- Tables that are hard to compare, or hard to change with plain statements.
CREATE TYPE reading AS (label text, taken timestamptz, value float8);
CREATE TABLE teams (id serial PRIMARY KEY, name text UNIQUE, lead int, touched int NOT NULL DEFAULT 0);
CREATE TABLE people (
  id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  team int REFERENCES teams ON DELETE CASCADE,
  boss int REFERENCES people ON DELETE SET NULL,
  email text,
  seat int UNIQUE,
  doubled int GENERATED ALWAYS AS (seat * 2) STORED
);
CREATE UNIQUE INDEX ON people (lower(email));
ALTER TABLE teams ADD FOREIGN KEY (lead) REFERENCES people ON DELETE SET NULL;
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.touched := OLD.touched + 1; RETURN NEW; END $$;
CREATE TRIGGER touch BEFORE UPDATE ON teams FOR EACH ROW EXECUTE FUNCTION touch();
ALTER TABLE teams ENABLE ALWAYS TRIGGER touch;

CREATE TABLE heap (n numeric, body text, doc json, raw bytea, at timestamptz, spot point, flag boolean, bits varbit, last reading, span tstzrange);
CREATE TABLE "Odd ""name""" ("select" real PRIMARY KEY, serial int GENERATED ALWAYS AS IDENTITY, body text);
CREATE TABLE nullable (a int, b text, body text, UNIQUE (a, b));
CREATE TABLE lone (body text);
CREATE TABLE bare ();
CREATE TABLE parent (id int PRIMARY KEY, body text);
CREATE TABLE child () INHERITS (parent);
CREATE TABLE parted (id int GENERATED ALWAYS AS IDENTITY, part int, body text, PRIMARY KEY (id, part)) PARTITION BY LIST (part);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES IN (0);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1);

CREATE FUNCTION pick(n int) RETURNS int LANGUAGE sql AS 'SELECT floor(random() * n)::int';
CREATE FUNCTION word() RETURNS text LANGUAGE sql AS $$
  SELECT (ARRAY[NULL, '', ' ', E'\\N', E'\\.', 'it''s', E'a\tb\nc\r\b\013', '"(q,)"', 'é🐘', U&'\FEFFx', ':x', 'NULL'])[1 + pick(12)]
$$;
CREATE PROCEDURE fill(amount int) LANGUAGE sql AS $$
  INSERT INTO teams (name) SELECT md5(random()::text) FROM generate_series(1, amount / 4);
  INSERT INTO people (team, email, seat)
    SELECT (SELECT max(id) FROM teams) - pick(amount / 4), md5(random()::text), pick(100000000) FROM generate_series(1, amount);
  UPDATE people p SET boss = (SELECT max(id) FROM people) - pick(amount) WHERE random() < 0.3;
  UPDATE teams SET lead = (SELECT max(id) FROM people) - pick(amount) WHERE random() < 0.3;
  INSERT INTO heap SELECT round(1, pick(3)), word(), to_json(word()), convert_to(word(), 'UTF8'),
      (ARRAY['1890-01-01 10:00+00', '2024-07-01 23:59:59.5+00', '0044-03-15 23:00+00 BC', 'infinity']::timestamptz[])[1 + pick(4)],
      point(0.1, pick(2)), pick(2) = 0, B'10', ROW(word(), '2024-01-01 00:00+00', 0.3)::reading, '[2024-01-01 00:00+00,)'
    FROM generate_series(1, amount);
  INSERT INTO heap SELECT * FROM heap WHERE random() < 0.3;
  INSERT INTO "Odd ""name""" ("select", body) SELECT random(), word() FROM generate_series(1, amount) ON CONFLICT DO NOTHING;
  INSERT INTO nullable SELECT nullif(pick(4), 0), word(), word() FROM generate_series(1, amount) ON CONFLICT DO NOTHING;
  INSERT INTO lone SELECT word() FROM generate_series(1, amount);
  INSERT INTO bare SELECT FROM generate_series(1, pick(amount));
  INSERT INTO parent SELECT pick(50), word() FROM generate_series(1, amount) ON CONFLICT DO NOTHING;
  INSERT INTO child SELECT * FROM ONLY parent;
  INSERT INTO parted (part, body) SELECT pick(2), word() FROM generate_series(1, amount);
  SELECT lo_from_bytea(0, convert_to(repeat(md5(random()::text), pick(2000)), 'UTF8')) FROM generate_series(1, amount / 8);
$$;

CREATE PROCEDURE shake() LANGUAGE plpgsql AS $$
DECLARE one record;
BEGIN
  DELETE FROM teams WHERE random() < 0.15;
  -- Unique values go round in a circle.
  CREATE TEMP TABLE turned AS SELECT id, coalesce(lead(seat) OVER w, first_value(seat) OVER w) AS seat,
      upper(coalesce(lead(email) OVER w, first_value(email) OVER w)) AS email
    FROM people WHERE random() < 0.3 WINDOW w AS (ORDER BY id);
  UPDATE people SET seat = NULL, email = NULL WHERE id IN (SELECT id FROM turned);
  UPDATE people p SET seat = t.seat, email = t.email FROM turned t WHERE t.id = p.id;
  DROP TABLE turned;
  UPDATE "Odd ""name""" SET serial = DEFAULT WHERE random() < 0.1;
  UPDATE heap SET n = round(n, pick(3)) WHERE random() < 0.2;
  UPDATE parted SET part = pick(2) WHERE random() < 0.2;
  FOR one IN SELECT relname, oid::regclass AS name FROM pg_class WHERE relname ~ '^(heap|Odd ".*"|nullable|lone|bare|parent|child|parted_.)$' ORDER BY 1 LOOP
    EXECUTE format('DELETE FROM ONLY %s WHERE random() < 0.2', one.name);
    CONTINUE WHEN one.relname = 'bare';
    EXECUTE format('UPDATE ONLY %s SET body = word() WHERE random() < 0.2', one.name);
    -- This only moves rows.
    EXECUTE format('UPDATE ONLY %s SET body = body WHERE random() < 0.4', one.name);
  END LOOP;
  PERFORM lo_unlink(oid) FROM pg_largeobject_metadata WHERE random() < 0.3;
  PERFORM lo_truncate(lo_open(oid, 131072), pick(100)) FROM pg_largeobject_metadata WHERE random() < 0.4;
  CALL fill(8);
END $$;
