-- Realistic rows, as many as the psql variable rows says.
select setseed(0.42);
create table events(id bigint not null, uid uuid, created_at timestamptz, amount numeric(12,2), email text, note text, payload jsonb);
insert into events
select g, md5(g::text)::uuid,
 timestamptz '2024-01-01 00:00+00' + (g*10+random()*9)*interval '1 second',
 round((random()*random()*2000)::numeric,2),
 n[1+floor(random()*20)::int]||'.'||w[1+floor(random()*64)::int]||floor(random()*9999)::int||'@'||(array['example.com','example.org','mail.example.net','corp.example','shop.test'])[1+floor(random()*5)::int],
 case when random()<0.05 then null else
  initcap(w[1+floor(random()*64)::int])||' '||w[1+floor(random()*64)::int]||' '||w[1+floor(random()*64)::int]||' '||w[1+floor(random()*64)::int]||' '||w[1+floor(random()*64)::int]||
  case when g%50=0 then E'\n' when g%333=0 then E'\t' when g%777=0 then ' C:\tmp\new ' when g%7=0 then ', ' else ' ' end||
  w[1+floor(random()*64)::int]||' '||w[1+floor(random()*64)::int]||' '||w[1+floor(random()*64)::int]||' '||w[1+floor(random()*64)::int]||' #'||floor(random()*1e6)::int||'.' end,
 jsonb_build_object('kind',(array['view','click','cart','purchase','refund','login'])[1+floor(random()*6)::int],'qty',floor(random()*20)::int,'tags',jsonb_build_array(w[1+floor(random()*64)::int],w[1+floor(random()*64)::int]),'ok',random()<0.9)
from generate_series(1,:rows) g,
 (select string_to_array('the order was shipped late customer asked for refund payment failed because card expired please retry delivery address changed warehouse confirmed stock invoice sent support ticket opened closed after review manager approved discount applied coupon invalid account locked password reset mobile desktop browser session timeout package damaged returned café naïve priority normal urgent weekly report monthly billing cycle upgrade plan cancelled trial started renewal',' ') w,
  string_to_array('anna ben carla david elena farid grace hiro ines jonas kim luis maria noah olga priya quinn rosa sam tariq',' ') n) x;
