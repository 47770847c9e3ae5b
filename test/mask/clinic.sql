-- Fictional data whose types, keys and hiding places make masking hard.
CREATE EXTENSION citext;
CREATE EXTENSION postgres_fdw;
CREATE SCHEMA "Front Desk";
CREATE DOMAIN required_text AS text NOT NULL;

CREATE TABLE patients (
  mail citext PRIMARY KEY,
  code varchar(4) NOT NULL UNIQUE,
  nick varchar(6) UNIQUE,
  phone char(8) UNIQUE,
  aliases text[],
  uid uuid UNIQUE,
  number smallint UNIQUE,
  born date CONSTRAINT is_born CHECK (born < '2030-01-01'),
  seen timestamptz,
  weight numeric(4, 1),
  address inet,
  diagnosis required_text,
  tags text[] NOT NULL,
  vip boolean NOT NULL,
  details json,
  scan bytea
);
CREATE UNIQUE INDEX ON patients (lower(nick));
INSERT INTO patients
SELECT 'Pat.O''Neil' || g || '@Clinic.test', lpad(g::text, 4, '0'), 'n' || g, CASE WHEN g % 10 > 0 THEN '555-' || lpad(g::text, 4, '0') END,
  ARRAY['alias' || g || '@home.test', NULL], md5(g::text)::uuid, g, date '1950-01-01' + g, timestamptz '2020-02-29 10:00+00' + g * interval '1 hour',
  999.9 - g % 7, '192.0.2.1'::inet + g, 'diagnosis ' || g, '{a,b}', true,
  json_build_object('kin', json_build_array(json_build_object('email', 'kin' || g || '@home.test', 'age', 12345678901234567890 + g))), '\x00ff'
FROM generate_series(1, 3000) g;

CREATE TABLE "Front Desk"."Visit Log" (
  id int, day date, "Patient Mail" citext REFERENCES patients, uid uuid REFERENCES patients (uid), code varchar(10) REFERENCES patients (code),
  note varchar(80), copies text[], extra jsonb
) PARTITION BY RANGE (day);
CREATE TABLE visits_old PARTITION OF "Front Desk"."Visit Log" FOR VALUES FROM (MINVALUE) TO ('2024-01-01');
CREATE TABLE visits_new (extra jsonb, copies text[], note varchar(80), code varchar(10), uid uuid, "Patient Mail" citext, day date, id int);
ALTER TABLE "Front Desk"."Visit Log" ATTACH PARTITION visits_new DEFAULT;
INSERT INTO "Front Desk"."Visit Log"
SELECT number, date '2023-12-01' + number, upper(mail), uid, code, E'Call\t' || phone || E' or\n' || lower(mail) || ' \o/',
  ARRAY['to "' || upper(mail) || '"'], jsonb_build_object(mail, jsonb_build_array('kin' || number || '@home.test'))
FROM patients WHERE number <= 100;

CREATE TABLE letters (id int PRIMARY KEY, patient_number smallint, kind text, content oid);
INSERT INTO letters SELECT g, g, CASE WHEN g % 2 = 0 THEN 'patient' ELSE 'other' END, lo_from_bytea(70000 + g, ('letter ' || g)::bytea) FROM generate_series(1, 4) g;
COMMENT ON LARGE OBJECT 70001 IS 'first';
COMMENT ON LARGE OBJECT 70002 IS 'second';

CREATE SERVER lab FOREIGN DATA WRAPPER postgres_fdw;
CREATE USER MAPPING FOR PUBLIC SERVER lab OPTIONS ("user" 'clinic', password 'mapping-secret');
CREATE SUBSCRIPTION feed CONNECTION 'dbname=lab password=feed-secret user=clinic' PUBLICATION everything WITH (connect = false, slot_name = NONE);
ANALYZE;
