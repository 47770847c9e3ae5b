-- A fictional chain of clinics, for a database with ICU de-DE.
DO $$BEGIN
  EXECUTE format('ALTER DATABASE %I SET timezone = ''Europe/Berlin''', current_database());
  EXECUTE format('ALTER DATABASE %I SET search_path = care, ext, public', current_database());
  EXECUTE format('ALTER DATABASE %I SET app.region = ''north''', current_database());
END$$;
CREATE SCHEMA care;
CREATE SCHEMA ext;
SET search_path = care, ext, public;
SET timezone = 'Europe/Berlin';
CREATE EXTENSION hstore SCHEMA ext;
CREATE EXTENSION ltree SCHEMA ext;
CREATE EXTENSION pg_trgm SCHEMA ext;
CREATE EXTENSION pgcrypto SCHEMA ext;
CREATE EXTENSION unaccent SCHEMA ext;
CREATE EXTENSION tablefunc SCHEMA ext;
CREATE EXTENSION intarray SCHEMA ext;
CREATE EXTENSION fuzzystrmatch SCHEMA ext;
CREATE EXTENSION btree_gist SCHEMA ext;
CREATE EXTENSION "uuid-ossp" SCHEMA ext;
CREATE EXTENSION earthdistance SCHEMA ext CASCADE;

CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE COLLATION numbered (provider = icu, locale = 'und-u-kn-true');
CREATE TYPE triage AS ENUM ('routine', 'soon', 'urgent');
CREATE TYPE dose AS (amount numeric, unit text);

CREATE TABLE sites (
  id serial PRIMARY KEY, name text NOT NULL, region text, path ltree, latitude float8, longitude float8,
  network cidr, room text COLLATE numbered
);
INSERT INTO sites (name, region, path, latitude, longitude, network, room) VALUES
  ('Überlingen', 'south', 'de.bw.ueberlingen', 47.77, 9.16, '10.9.0.0/16', 'R10'),
  ('ulm', 'south', 'de.bw.ulm', 48.40, 9.99, '10.10.0.0/16', 'R9'),
  ('Zwickau', 'east', 'de.sn.zwickau', 50.72, 12.49, '10.2.0.0/16', 'R100'),
  ('Aurich', 'north', 'de.ni.aurich', 53.47, 7.48, '192.168.0.0/24', 'r2'),
  ('Gießen', 'north', 'de.he.giessen', 50.58, 8.68, NULL, NULL);

CREATE TABLE patients (
  id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, site_id int REFERENCES sites, name text NOT NULL,
  login text COLLATE caseless UNIQUE, born date, flags int[], extra hstore, notes text, balance money,
  height_cm int, weight_kg numeric(4,1), bmi numeric GENERATED ALWAYS AS (round(weight_kg / (height_cm / 100.0) ^ 2, 1)) VIRTUAL,
  words tsvector GENERATED ALWAYS AS (to_tsvector('english', notes)) STORED, record xml
);
INSERT INTO patients (site_id, name, login, born, flags, extra, notes, balance, height_cm, weight_kg, record)
SELECT 1 + g % 5, (ARRAY['Özil', 'Meyer', 'meier', 'Strauß', 'de Vries', 'Åberg', 'Zander'])[1 + g % 7] || ' ' || g,
  (ARRAY['User', 'user', 'USER'])[1 + g % 3] || g, date '1950-02-28' + g * 211, ARRAY[g % 4, g % 7, 9],
  hstore('insurer', (ARRAY['AOK', 'TK', NULL])[1 + g % 3]) || hstore('visits', g::text),
  (ARRAY['Coughing at night', 'Broken wrists heal', 'Running daily, no coughs', NULL])[1 + g % 4],
  ((g * 7919 % 2000 - 500) * 1.37)::money, 150 + g % 45, 50 + g * 13 % 500 / 10.0, xmlelement(name r, xmlattributes(g AS n), g * 2)
FROM generate_series(1, 100) g;

CREATE TABLE visits (
  id bigserial PRIMARY KEY, patient_id int REFERENCES patients, site_id int, slot tstzrange, level triage, given dose,
  fee numeric, EXCLUDE USING gist (patient_id WITH =, slot WITH &&)
);
INSERT INTO visits (patient_id, site_id, slot, level, given, fee)
SELECT 1 + g % 97, 1 + g % 5, tstzrange(t, t + (1 + g % 4) * interval '20 min'), (enum_range(NULL::triage))[1 + g % 11 % 3],
  ROW(g % 8 * 2.5, 'mg')::dose, round(g * 31 % 977 / 7.0, g % 3)
FROM generate_series(1, 900) g, LATERAL (SELECT timestamptz '2025-03-01 00:30' + g * interval '7 hours') at (t);

-- Large enough that only the columns of a query are loaded.
CREATE TABLE readings (
  id serial PRIMARY KEY, patient_id int NOT NULL REFERENCES patients, taken timestamptz NOT NULL DEFAULT now(),
  pulse smallint CHECK (pulse IS NOT NULL), temperature real, remark text NOT NULL
);
INSERT INTO readings (patient_id, taken, pulse, temperature, remark)
SELECT 1 + g % 100, timestamptz '2025-10-20' + g * interval '1 min', 55 + g * 17 % 60, 36 + g % 31 / 10.0, repeat(md5(g::text), 3)
FROM generate_series(1, 20000) g;
CREATE INDEX ON readings (patient_id, taken);

CREATE TABLE rates (level triage PRIMARY KEY, factor numeric);
INSERT INTO rates VALUES ('routine', 1), ('soon', 1.25), ('urgent', 2);
CREATE TABLE holidays (day date);
INSERT INTO holidays VALUES ('2025-04-18'), ('2025-05-01');
CREATE TABLE letters (id int);
INSERT INTO letters SELECT generate_series(1, 7);
CREATE TABLE stamps (id int);
INSERT INTO stamps SELECT generate_series(1, 11);
CREATE TABLE public.sites (other boolean);

CREATE FUNCTION price(visit visits) RETURNS numeric LANGUAGE plpgsql STABLE
  AS $$BEGIN RETURN visit.fee * (SELECT factor FROM care.rates WHERE level = visit.level); END$$;
CREATE FUNCTION is_holiday(date) RETURNS boolean LANGUAGE sql IMMUTABLE
  AS 'SELECT EXISTS (SELECT FROM care.holidays WHERE day = $1)';
CREATE FUNCTION rows_or_none(name text) RETURNS bigint LANGUAGE plpgsql AS $$
  DECLARE n bigint;
  BEGIN EXECUTE 'SELECT count(*) FROM care.' || name INTO n; RETURN n; EXCEPTION WHEN OTHERS THEN RETURN -1; END$$;
CREATE FUNCTION highest_pulse(patient int) RETURNS int LANGUAGE plpgsql STABLE PARALLEL SAFE
  AS $$BEGIN RETURN (SELECT max(pulse) FROM care.readings WHERE patient_id = patient); END$$;
CREATE FUNCTION longer(a text, b text) RETURNS text LANGUAGE sql IMMUTABLE STRICT
  RETURN CASE WHEN length(b) > length(a) THEN b ELSE a END;
CREATE AGGREGATE longest(text) (sfunc = longer, stype = text);
CREATE OPERATOR <~> (function = longer, leftarg = text, rightarg = text);

CREATE VIEW local_sites AS SELECT id, name FROM sites WHERE region = current_setting('app.region');
CREATE MATERIALIZED VIEW daily AS SELECT lower(slot)::date AS day, count(*) AS visits, sum(fee) AS fees FROM visits GROUP BY 1;
CREATE MATERIALIZED VIEW monthly AS SELECT to_char(day, 'YYYY-MM') AS month, sum(fees) AS fees FROM daily GROUP BY 1;
COMMENT ON TABLE visits IS 'One row for each appointment';
