-- :partitions partitions of 20 rows each.
create table readings(id int not null, taken timestamptz not null, sensor text, value numeric(8,2), primary key (id)) partition by range (id);
select format('create table readings_%s partition of readings for values from (%s) to (%s)', lpad(g::text, 5, '0'), g * 20, g * 20 + 20) from generate_series(0, :partitions - 1) g \gexec
insert into readings
select g, timestamptz '2024-01-01 00:00+00' + g * interval '1 minute', 'sensor ' || g % 97, (g * 7919 % 100000) / 100.0
from generate_series(0, :partitions * 20 - 1) g;
