-- After events.sql, with the same :rows. Adds unlike tables, so that small ones lie between large neighbours:
-- events, ledger, middle, notes, plans, sessions.
select setseed(0.7);
create table ledger as
  select g as id, (random() * 50000)::int as account, date '2020-01-01' + g / 5000 as day,
         round((random() * 900)::numeric, 2) as amount, (array['EUR', 'USD', 'JPY'])[1 + g % 3] as currency
  from generate_series(1, :rows / 3 * 8) g;
create table middle as select 42 as f1;
create table notes as select id, email, note from events;
create table plans as select g as id, 'plan ' || g as name from generate_series(1, 2000) g;
create table sessions as
  select md5(g::text) as token, g % 90000 as account, timestamp '2024-01-01' + g * interval '3 seconds' as seen
  from generate_series(1, :rows) g;
