-- Small enough to cut at every byte. It is the source of small/.
CREATE TABLE notes (id int, body text);
CREATE TABLE tags (note int, day date);
INSERT INTO notes SELECT i, (ARRAY[E'two\nlines', 'it''s; é', NULL, E'\\.'])[1 + i % 4] FROM generate_series(1, 12) i;
INSERT INTO tags VALUES (1, '2024-02-29'), (12, NULL);
SELECT lo_from_bytea(7, 'seven');
