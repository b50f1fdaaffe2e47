-- Forms of SQL that generators and people use.
set search_path to "$user", public;
create table if not exists public."user" ("id" INT8 NOT NULL, "default" double precision default 1e3, "as" national character varying(3), "for" time(2) with time zone,
    tags text array default '{}', fixed int array[3], "check" boolean default (not true) constraint named null, n numeric(5) default +1,
    stamp timestamp default current_timestamp(0), zone timestamp default (now() at time zone 'utc'), c text default case when true then 'a' else null end not null,
    constraint "user_pk" primary key ("id") using index tablespace pg_default) without oids;
create table /* a comment */ notes -- another
    (id integer generated always as identity primary key, -- the key, with a comma
     "user" bigint not null references "user" on delete cascade on update restrict initially deferred,
     body text check (body <> ')') default $x$it's, ok$x$ /* ) */, cascade text default 'a', period int, enforced bool, unique (period));
alter table only notes add constraint u unique (body) not deferrable, alter column cascade set data type varchar(3) using cascade::varchar(3), alter period set default 1 + 2, alter enforced set default true;
alter table notes * add if not exists more int constraint more_set not null default 0 check (more >= 0) references notes;
alter table only (notes) alter more drop default;
create unique index concurrently if not exists "By Body" on only public.notes using btree (body collate "C" text_pattern_ops asc nulls first) with (fillfactor='80', deduplicate_items) tablespace pg_default where (body is not null and "user" in (1, 2));
create index on notes using hash (body);
create index on notes using brin (id int4_minmax_multi_ops (values_per_range = 8));
create index on notes (cast(period as text), (body || 'x'), (case when enforced then 1 end), greatest(id, period), (array[id]));
cluster notes using u;
alter table notes drop constraint u;
create view "as" as (select 1 as "with") union all (select 2) order by 1;
create or replace view with_data as with data as (select * from notes) select * from data;
create materialized view if not exists filled as select id from notes with data;
create view listed as values (1, 'a');
create view whole as table notes;
alter table notes add later int;
alter view whole set (security_barrier = true, check_option = local);
alter view whole reset (check_option);
alter table listed rename column column1 to n;
create function "returns"(character varying, double precision = 1, timestamp with time zone default now(), out "table" int, out int) returns record
    as E'select 1,\n2' stable language sql;
create function one() returns table (n int) language sql as 'select 1';
create function pairs(out a int, out b int) returns setof record language sql as 'select 1, 2';
create function rows_of(notes) returns setof notes[] language sql as 'select array[$1]' external security definer called on null input not leakproof;
create function poly(anyelement, variadic anyarray) returns anyelement language sql as 'select $1';
create function sized(varchar(5), numeric(3, 1), char) returns varchar(9) language sql as 'select $1';
create or replace function sized(varchar, numeric, bpchar) returns varchar language sql as 'select ''x''';
create function abs_of(int) returns int language internal immutable strict as 'int4abs';
create procedure nothing() begin atomic end;
comment on function "returns"(varchar, float8, timestamptz) is 'odd';
comment on function one is 'one';
comment on function one is null;
comment on schema public is 'mine';
comment on view "as" is '';
grant all privileges on table notes, "user" to bob, alice;
grant all (body) on notes to public;
revoke all on notes from bob;
grant select on notes to group bob;
grant usage, select on all sequences in schema public to bob;
grant create on schema public to public;
grant execute on routine pairs() to bob;
create policy "for all" on notes to public, current_user using (true) with check (true);
drop policy if exists "for all" on notes;
create policy mine on notes for insert to current_user with check ("user" = (select id from "user" limit 1));
create function "when"() returns trigger language plpgsql as 'begin return null; end';
create trigger "execute" after update of cascade on notes for each row when (old.* is distinct from new.*) execute function "when"();
create sequence if not exists numbers as integer start 10 increment by 5 no minvalue no maxvalue cache 1 owned by none;
alter table notes add number int default nextval('numbers'), add other text default 'n' || nextval('public.numbers'::text);
alter sequence numbers as bigint owned by notes.number;
alter table notes_id_seq rename to note_ids;
create domain tag as varchar(5)[] not null default '{}';
create type "Status" as enum ('A');
alter type "Status" add value 'B';
alter table notes add status "Status"[] default array['A']::"Status"[], add many _int4;
create table partitioned (a int, "for" text default 'x') partition by list ("for");
create table part partition of partitioned ("for" with options default 'y') for values in ('a', null);
create table "default" partition of partitioned default;
create table computed (doc jsonb, words tsvector generated always as (to_tsvector('english'::regconfig, doc ->> 'body')) stored);
alter table "user" rename to users;
create table "user" (code serial primary key);

-- A multirange type stays as it is when its range is renamed or moved.
CREATE TYPE public.depthrange AS RANGE (subtype = float8);
ALTER TYPE public.depthrange RENAME TO depths;
CREATE TYPE public.steps AS RANGE (subtype = int);
CREATE SCHEMA moved_ranges;
ALTER TYPE public.steps SET SCHEMA moved_ranges;
CREATE TABLE public.dives (levels depthmultirange, climbed steps_multirange);
