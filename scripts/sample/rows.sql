-- Made-up rows, the same on every run. Needs the temporary table pictures (id, png).
SELECT setseed(0.18);
CREATE FUNCTION pg_temp.one_of(choices text) RETURNS text LANGUAGE sql AS $$
  SELECT list[random(1, cardinality(list))] FROM string_to_array(choices, '|') list
$$;
CREATE FUNCTION pg_temp.maybe(chance float, value anyelement) RETURNS anyelement LANGUAGE sql AS $$
  SELECT CASE WHEN random() < chance THEN value END
$$;
-- Low numbers come up most often, as a few books and customers account for most sales.
CREATE FUNCTION pg_temp.popular(highest integer) RETURNS integer LANGUAGE sql AS $$
  SELECT 1 + floor(random() ^ 2 * highest)
$$;
CREATE FUNCTION pg_temp.person() RETURNS text LANGUAGE sql AS $$
  SELECT pg_temp.one_of('Ada|Amara|Anders|Beatriz|Chloé|Dario|Edith|Emeka|Farah|Felix|Greta|Hana|Idris|Inès|Jonas|Kenji|Leila|Lucía|Mateo|Maya|Nils|Noor|Oskar|Priya|Rafael|Saoirse|Søren|Tomás|Wen|Zoë')
    || ' ' || pg_temp.one_of('Abara|Almeida|Bergström|Castell|Dufresne|Eklund|Farrow|Galanis|Haddad|Ibarra|Jansen|Kowal|Lindqvist|Marchetti|Müller|Nakano|Novák|O''Dwyer|Okafor|Petrescu|Quill|Rahmani|Sandoval|Thorne|Ueda|Varga|Whitlock|Yilmaz')
$$;

INSERT INTO catalog.publishers (name, country, founded, website)
SELECT name, country, founded, pg_temp.maybe(0.8, 'https://' || lower(split_part(name, ' ', 1)) || '.example')
FROM (VALUES ('Heron & Reed', 'GB', 1921), ('Lanternfish Press', 'IE', 1987), ('Nordlicht Verlag', 'DE', 1954),
  ('Quayside Editions', 'NL', 2003), ('Marginalia House', 'US', 1968), ('Tilia Books', 'SI', 2011),
  ('Papier Bleu', 'FR', 1899), ('Saltmarsh & Daughters', 'GB', NULL)) AS p (name, country, founded);

INSERT INTO catalog.genres VALUES (1, NULL, 'Fiction'), (2, NULL, 'Non-fiction'), (3, NULL, 'Children'),
  (4, 1, 'Crime'), (5, 1, 'Fantasy'), (6, 1, 'Science fiction'), (7, 1, 'Literary'), (8, 2, 'History'),
  (9, 2, 'Nature'), (10, 2, 'Travel'), (11, 3, 'Picture books'), (12, 4, 'Cosy crime'), (13, 6, 'Space opera');

INSERT INTO catalog.authors (name, born, biography)
SELECT pg_temp.person(), pg_temp.maybe(0.85, date '1935-01-01' + random(0, 23000)),
  pg_temp.maybe(0.7, format(E'Worked as %s before turning to writing.\nLives %s.',
    pg_temp.one_of('a translator|a ferry pilot|a night nurse|a surveyor|a beekeeper|a database administrator'),
    pg_temp.one_of('by the sea|above a bakery|on a narrowboat|in the hills|with two cats')))
FROM generate_series(1, 180);

INSERT INTO catalog.books (title, isbn, publisher_id, genre_id, binding, price, published, tags, details)
SELECT regexp_replace(format(pattern, noun, place), '^A (?=[AEIOU])', 'An '),
  '9790' || random(100000000, 999999999), random(1, 8), random(4, 13),
  pg_temp.one_of('hardback|paperback|paperback|paperback|ebook|audiobook')::catalog.binding,
  random(6, 34) + pg_temp.one_of('0.99|0.99|0.50|0')::numeric, pg_temp.maybe(0.97, date '2023-12-01' - random(0, 7000)),
  array_remove(ARRAY[pg_temp.maybe(0.5, pg_temp.one_of('staff pick|prize winner|book club|debut')),
    pg_temp.maybe(0.6, pg_temp.one_of('signed|illustrated|translated|series'))], NULL),
  jsonb_build_object('pages', random(96, 720), 'language', pg_temp.one_of('en|en|en|de|fr|es'),
    'size', jsonb_build_object('width_mm', 129, 'height_mm', 198), 'edition', pg_temp.popular(4))
FROM (
  SELECT pg_temp.one_of('The %s of %s|The Last %s of %s|A %s in %s|The %s Who Left %s') AS pattern, noun, place
  FROM string_to_table('Cartographer|Lighthouse Keeper|Clockmaker|Stranger|Gardener|Archivist|Fox|Astronomer|Widow|Ferryman|Glassblower|Detective|Nightingale|Smuggler|Botanist|Pilgrim|Locksmith|Translator|Heron|Apprentice|Diver|Weaver|Violinist|Courier', '|') noun,
    string_to_table('Saltmarsh|Winter Street|the North Quay|Ember Hill|the Ninth Moon|Larkfield|Old Lisbon|the Reed Country|Port Marrow|the Glass City|Tern Island|Hollow Lane|the Far Orchard|Kestrel Bay|the Silent Coast|Amberley|the Lower Town|Cinder Row|Zürich|the Long Valley', '|') place
  ORDER BY random()
) titles;

UPDATE catalog.books b SET cover = p.png FROM pictures p WHERE p.id = b.id AND b.id % 13 <> 0;
UPDATE catalog.books SET excerpt = lo_from_bytea((20000 + id)::oid, convert_to(format(
  E'%s\n\nChapter One\n\nThe letter came on a Tuesday, %s years late, and nobody in the house would admit to knowing the handwriting.\n',
  upper(title), id + 10), 'UTF8'))
WHERE id <= 4;
SELECT lo_from_bytea(20100, png) FROM pictures WHERE id = 0;
COMMENT ON LARGE OBJECT 20100 IS 'Poster for the shop window';

INSERT INTO catalog.book_authors SELECT id, pg_temp.popular(160) FROM catalog.books ORDER BY id;
INSERT INTO catalog.book_authors
SELECT id, random(161, 180), CASE WHEN 'translated' = ANY (tags) THEN 'translator' ELSE 'illustrator' END
FROM catalog.books WHERE tags && '{translated,illustrated}' ORDER BY id;

INSERT INTO sales.customers (name, email, city, country, newsletter, preferences, joined)
SELECT name,
  format('%s%s@%s', translate(lower(name), ' áéèíóöøüë''', '.aeeioooue'), n, pg_temp.one_of('example.com|example.org|example.net')),
  split_part(home, ',', 1), split_part(home, ',', 2), random() < 0.4,
  pg_temp.maybe(0.6, jsonb_build_object('binding', pg_temp.one_of('paperback|hardback|ebook'),
    'genres', jsonb_build_array(pg_temp.one_of('Crime|Fantasy|Literary'), pg_temp.one_of('History|Nature|Travel')))),
  date '2019-01-01' + n * 3 / 4
FROM (
  SELECT n, pg_temp.person() AS name, pg_temp.maybe(0.95, pg_temp.one_of(
    'Amsterdam,NL|Berlin,DE|Köln,DE|Dublin,IE|Edinburgh,GB|London,GB|Kraków,PL|Lisboa,PT|Lyon,FR|Paris,FR|Malmö,SE|Milano,IT|Sevilla,ES|Wien,AT|Zürich,CH|Αθήνα,GR')) AS home
  FROM generate_series(1, 2400) n
) people;

INSERT INTO catalog.reviews (book_id, customer_id, stars, body, written)
SELECT pg_temp.popular(480), pg_temp.maybe(0.93, random(1, 2400)), stars,
  pg_temp.maybe(0.85, CASE WHEN stars > 3
    THEN pg_temp.one_of('Read it in one sitting.|Missed my stop twice.|Quiet, funny and wise.|That ending!') || ' '
      || pg_temp.one_of('Already lent it to a friend.|The maps are lovely.|More, please.|Best of the year so far.')
    ELSE pg_temp.one_of('Slow to start.|Not what the cover promised.|Too many cousins to keep track of.') || E'\n'
      || pg_temp.one_of('The last third makes up for some of it.|I preferred the first book.') END),
  date '2024-01-10' + n * 26 / 60
FROM (SELECT n, 6 - pg_temp.popular(5) AS stars FROM generate_series(1, 1800) n) rated;

INSERT INTO sales.orders (customer_id, placed_at, status, gift, shipping, note)
SELECT pg_temp.popular(2400), timestamptz '2024-01-01 08:00+00' + (n * 4265 + random(0, 4000)) * interval '1 second',
  CASE WHEN random() < 0.03 THEN 'cancelled' WHEN n > 15990 THEN 'placed' WHEN n > 15960 THEN 'paid'
    WHEN n > 15880 THEN 'shipped' ELSE 'delivered' END::sales.order_status,
  random() < 0.12,
  pg_temp.maybe(0.85, jsonb_build_object('carrier', pg_temp.one_of('post|post|courier|bicycle'), 'days', random(1, 5))),
  pg_temp.maybe(0.15, pg_temp.one_of(E'Leave with the neighbour|Please gift-wrap|Ring twice, the bell is shy|Happy birthday!\nLove from all of us|No invoice in the parcel|'))
FROM generate_series(1, 16000) n;

INSERT INTO sales.order_lines (order_id, line, book_id, quantity, unit_price, discount)
SELECT picked.order_id, picked.line, b.id, 1 + (random() < 0.1)::int, b.price,
  pg_temp.maybe(0.15, pg_temp.one_of('0.10|0.15|0.25')::numeric)
FROM (
  SELECT o.id AS order_id, line, pg_temp.popular(480) AS book_id
  FROM (SELECT id, pg_temp.popular(6) AS lines FROM sales.orders ORDER BY id) o, generate_series(1, o.lines) line
) picked JOIN catalog.books b ON b.id = picked.book_id
ORDER BY 1, 2;

INSERT INTO sales.payments
SELECT id, placed_at::date, pg_temp.one_of('card|card|card|card|transfer|gift card')::sales.payment_method, total
FROM sales.orders WHERE status NOT IN ('placed', 'cancelled') ORDER BY id;

INSERT INTO sales.returns
SELECT md5(id::text)::uuid, id, 1,
  pg_temp.maybe(0.9, pg_temp.one_of('Damaged in the post|Already had it|Wrong edition|Arrived too late')),
  random(2, 28) * interval '1 day'
FROM sales.orders WHERE status = 'delivered' AND id % 53 = 0 ORDER BY id;

INSERT INTO warehouse.depots VALUES ('RTM', 'Rotterdam', '(4.48,51.92)', '06:00'),
  ('LEJ', 'Leipzig', '(12.37,51.34)', '07:30'), ('OPO', 'Porto', NULL, '08:00');
INSERT INTO warehouse.stock
SELECT d.code, b.id, pg_temp.popular(80) - 1, pg_temp.maybe(0.95, chr(random(65, 72)) || '-' || random(10, 48))
FROM warehouse.depots d, catalog.books b WHERE b.binding IN ('hardback', 'paperback') ORDER BY 1, 2;

-- pg_dump writes rows in the order they lie in, and updates have moved them.
CLUSTER catalog.books USING books_pkey;
CLUSTER sales.orders USING orders_pkey;
ALTER TABLE catalog.books SET WITHOUT CLUSTER;
ALTER TABLE sales.orders SET WITHOUT CLUSTER;
REFRESH MATERIALIZED VIEW sales.bestsellers;
