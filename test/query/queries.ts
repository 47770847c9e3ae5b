// Each means the same in both dialects, and has one order of rows.

export const KITCHEN_QUERIES = String.raw`
select p.name, t.name as team, b.name as boss from app.people p join app.teams t on t.id = p.team_id left join app.people b on b.id = p.boss_id order by p.id
select app.people.name, public.people.during from app.people join public.people on app.people.id = public.people.id
select mood, score from app.people order by mood desc
select name from app.people where mood > 'sad' and mood <= 'it''s fine' order by mood
select name from app.people where mood = 'so so'::app.mood or score > 50::app.percent order by 1
select max(mood), min(mood) as least, sum(score), count(score), count(*) as everyone from app.people
select * from people
select * from app.events order by "at"
select kind from app.events_2024 order by 1
select * from parent order by id
select * from only parent
select (select count(*) from only (parent))
select a.id as upper, b.id as lower from "Odd Names"."CON" a, "Odd Names".CON b
select x.owner, y.owner as other from a."b.c" x, "a.b".c y
select "a, b", "q""q", "select" from "Odd Names"."say ""hi"" it's"
select * from app.names order by name
select * from app.scores order by name
select count(*) from no_columns
select count(*), max(id) from no_rows
select body, count(*) from one_column group by body order by body
select id, body, length(body), body is null as missing from texts order by body desc, id
select id from texts where body like '%\\%' order by id
select id from texts where body not like '%\N%' and body ilike '%E%' order by id
select id from texts where body ~ '^[0-9=@]' or position(E'\t' in body) > 0 or body = E'one\r\ntwo' order by id
select id, md5(body), length(body) from big_cell order by id
select array_agg(body order by id) from texts
select code, count(*), count(body) as bodies, sum(id), max(body) from many_rows group by code having count(*) > 25 order by 2 desc, code
select id / 7 as whole, -id / 7 as negative, id % 7 as rest, id * 1.25 as exact from many_rows where id < 20 order by id
select id, sum(id) over (order by id rows 2 preceding), rank() over (partition by code order by id desc), lag(body) over (order by id) from many_rows order by id limit 200
select distinct on (code) code, id from many_rows order by code, id desc
with texts as (select * from texts where id < 4) select body from texts order by id
with recursive chain as (select id, name, 0 as depth from app.people where boss_id is null union all select p.id, p.name, depth + 1 from app.people p join chain c on p.boss_id = c.id) select * from chain order by id
select id, big, dbl, sgl from numbers order by dbl
select sum(big), max(big) - 1 as below from numbers where big > 0
select x::float as wide, x::real as narrow from (values ('1e15'), ('123456789012345'), ('1234567890123456'), ('100000'), ('-1234567'), ('1e6'), ('0.0001'), ('0.00001'), ('1.5e22')) v(x)
select 1.23456::numeric as a, cast(2.5 as numeric) * 2 as b, '0.000123'::numeric as c, (1 + 2)::numeric as d, 0.5::numeric(2,2) as e, (-0.5)::numeric(2,2) as f
select round(avg(score)::numeric, 2), round(avg(id / 3.0)::numeric, 3) as third, round(sum(id)::numeric / 7, 3) as share, (max(id) + 1)::numeric * 1.5 as scaled, (case when true then 0.12345 end)::numeric as picked, coalesce(null, 0.12345)::numeric as filled from app.people
select id, gap, -gap as back, clock from moments order by id
select x::interval from (values ('-1 year -1 month -1 day 1 second'), ('1 month -2 hours'), ('100 hours'), ('-2 months 1 day'), ('0.000001 second')) v(x)
select e.at + 1 as next, e.at - date '2023-01-01' as days, e.at + interval '1 month' as later, extract(dow from e.at) as weekday, date_trunc('month', e.at::timestamp) from app.events e order by e.at
select date '0001-01-01' - 1 as day, timestamptz '0001-01-01 00:00+02' as zoned, timestamptz '2024-06-01 12:00+05:30' at time zone 'Asia/Tokyo' as tokyo, 'infinity'::date as never
select id, docb ->> 'a' as a, docb -> 'b' ->> 1 as b, doc ->> 's' as s from shapes order by id
select docb ->> 'a' as a, count(*) from shapes s where s.doc ->> 's' is not null or id > 1 group by 1 order by 1
select id, words[1] as first, words[2] is null as missing, words[5] as odd, 'NULL' = any(words) as found from shapes where id = 1
select id, unnest(words) from shapes where id = 1
select id, raw, octet_length(raw), raw = '\x00015c0a09ff' as same, '\x00ff'::bytea as literal from shapes order by id
select id, padded, length(padded), padded = 'ab' as short, padded = 'ab  ' as long, padded || '|' as joined from shapes order by id
select uid, flag, not flag as opposite from shapes order by uid desc, flag
select array[[1, 2], [3, null]] as nested, row(1, 'a "b"', null, '') as record, array[true, false] as flags, array['\x01'::bytea] as bytes, null as nothing
select id from texts where id not in (select boss_id from app.people) union all select count(*) from texts where body is distinct from null
`
  .trim()
  .split('\n');

export const LITERAL_TABLES = String.raw`
create type mood as enum ('sad', 'ok', 'happy');
create table t (id int, body text, pattern text, open numeric, price numeric(10,2), odd numeric, mood mood, raw bytea);
insert into t values (1, '50%', '50\%', 1.5, 2.5, 'NaN', 'ok', '\x'), (2, '500', '50\%', 2.5, -3.5, 1.5, 'happy', '\x5c00'), (3, 'a_', 'A\_', 0.5, 0, 2, 'sad', null);
create view v as select id, mood, mood as feeling, raw, price from t;
create view w as select id, feeling as spirit from v;
`;

export const LITERAL_QUERIES = String.raw`
select id, open > '1.46' as above, open = '1.54' as same, price in ('2.504', '-3.5') as listed, price between '-3.499' and '2.5' as within from t order by id
select id from t where odd = '1.5' or odd = 'NaN' order by id
select id, body like pattern as plain, body not ilike pattern || '' as joined, body like lower(pattern) and id > 0 as called from t order by id
select a.id from t a join t b on a.body like b.pattern where a.body not like (b.body) or a.id = b.id order by 1
select id, mood > 'ok' as own, feeling > 'ok' as renamed, raw = '\x5c00' as bytes, price = '2.504' as rounded from v order by id
select id from w where spirit < 'ok'
select id from (select id, mood as m, raw as r from t) q where m > 'ok' and r = '\x5c00'
select id from (select id, mood::text as mood from t) q where coalesce(mood, 'none') > 'none' order by id
select max(mood) > 'ok' as best, min(price) < '-3.499' as lowest from t having min(mood) < 'ok'
select id, coalesce(mood, 'sad') > 'ok' as filled, greatest(mood, 'ok') as lifted, mood::text > 'ok' as spelt from t order by id
`
  .trim()
  .split('\n');

export const BOOKSHOP_QUERIES = String.raw`
select count(*), sum(amount) from sales.payments
select customer_id, count(*), sum(total) from sales.orders group by 1 order by 3 desc, 1 limit 10
select g.name, count(*), round(avg(b.price)::numeric(10,4), 2) from catalog.books b join catalog.book_authors a on a.book_id = b.id join catalog.genres g on g.id = b.genre_id group by 1 order by 1
select binding, count(*), min(published), max(price) from catalog.books group by binding order by binding
select count(*) from sales.orders where status >= 'shipped'
select date_trunc('month', placed_at) as month, sum(total) from sales.orders group by 1 order by 1
select id, timestamptz '2026-03-01 00:00+00' - placed_at as age from sales.orders where customer_id = 148 order by age desc, 1
select placed_at::date as day, count(*), count(note) as noted from sales.orders group by 1 order by 1
select tag, count(*) from (select unnest(tags) as tag from catalog.books) b group by 1 order by 1
select id, tags from catalog.books where 'signed' = any(tags) or tags @> array['illustrated'] order by 1
select * from catalog.publishers where country = 'DE' order by id
select id, cover from catalog.books order by 1 limit 5
select b.id from catalog.books b where not exists (select 1 from catalog.reviews r where r.book_id = b.id) order by 1
select p.name, string_agg(g.name, ', ' order by g.name) from catalog.genres p left join catalog.genres g on g.parent_id = p.id group by 1 order by 1
select method, extract(year from paid_on) as year, sum(amount), count(*) filter (where amount > 50) from sales.payments group by rollup (1, 2) order by 1, 2
select * from sales.monthly_revenue order by revenue desc
select * from warehouse.stock order by shelf desc, depot, book_id
select * from sales.returns order by id
select * from catalog.books order by id
select * from sales.customers order by city desc, id
`
  .trim()
  .split('\n');
