package emit_test

// propertySchema has something for every operator to work on. Objects named kept_… never fill a placeholder:
// PostgreSQL attaches a half-attached index by itself whenever its partition comes back, and has no way to make a
// table that once left its parent lose what the parent drops.
const propertySchema = `
CREATE SCHEMA attic;
CREATE SCHEMA spare;
CREATE EXTENSION pg_trgm VERSION '1.5';
CREATE EXTENSION fuzzystrmatch;
CREATE TYPE mood AS ENUM ('low', 'fair', 'high');
CREATE TYPE unused AS ENUM ('a', 'b');
CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
CREATE TYPE kept_span AS RANGE (subtype = smallint);
CREATE TABLE kept_stays (nights kept_span);
CREATE SEQUENCE tickets;
CREATE SEQUENCE idle;
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE FUNCTION kept_touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE FUNCTION twice(n integer) RETURNS integer IMMUTABLE RETURN n * 2;
CREATE FUNCTION lone(n integer) RETURNS integer IMMUTABLE RETURN n;
CREATE TABLE people (
    id serial PRIMARY KEY, code integer NOT NULL UNIQUE, name text DEFAULT 'x', age integer CHECK (age > 0), mood mood DEFAULT 'low',
    next integer GENERATED ALWAYS AS (age + 1) STORED, rank positive
);
CREATE TABLE homes (id integer PRIMARY KEY REFERENCES people, street text, floor integer DEFAULT nextval('tickets'), EXCLUDE (floor WITH =));
CREATE TABLE notes (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, author integer REFERENCES people, body text, stars integer NOT NULL);
ALTER TABLE notes ADD CHECK (stars < 6) NOT VALID;
CREATE INDEX ON notes (twice(stars)) WHERE body <> '';
CREATE INDEX ON notes (author);
CREATE TABLE north (id integer NOT NULL, note text);
CREATE TABLE south (id integer NOT NULL, note text);
CREATE TABLE places (id integer NOT NULL, note text) PARTITION BY RANGE (id);
CREATE TABLE places_low PARTITION OF places FOR VALUES FROM (0) TO (10);
CREATE INDEX ON places (note);
CREATE TABLE kept_whole (id integer) PARTITION BY LIST (id);
CREATE TABLE kept_part PARTITION OF kept_whole DEFAULT;
CREATE INDEX kept_whole_id ON ONLY kept_whole (id);
CREATE INDEX kept_part_id ON kept_part (id);
CREATE TRIGGER kept_touched AFTER UPDATE ON kept_whole FOR EACH ROW EXECUTE FUNCTION kept_touch();
CREATE TABLE kept_east (id integer);
CREATE TABLE kept_west (id integer);
CREATE TABLE things (weight integer);
CREATE TABLE tools (size integer) INHERITS (things);
CREATE TABLE kept_base ();
CREATE TABLE kept_heir () INHERITS (kept_base);
CREATE VIEW authors AS SELECT name, body, stars FROM people JOIN notes ON author = people.id;
CREATE VIEW starred AS SELECT * FROM authors WHERE stars > 3;
CREATE MATERIALIZED VIEW totals AS SELECT author, count(*) FROM notes GROUP BY author;
CREATE TRIGGER touched BEFORE UPDATE OF name ON people FOR EACH ROW WHEN (NEW.age > 1) EXECUTE FUNCTION touch();
CREATE POLICY adults ON people USING (age > 17);
CREATE STATISTICS together ON (author + stars) FROM notes;
GRANT SELECT ON people, authors TO reader;
`

// patterns are ops as op add takes them, with placeholders that dice.fill explains. They keep to types that fit, since
// only a server can refuse the others.
const patterns = `
CreateSchema name={new}
RenameSchema on={schema} name={new}
DropSchema on={schema}
SetSchema on={relation} to={schema}
SetSchema on={type} to={schema}
SetSchema on={routine} to={schema}
CreateExtension name={citext|hstore}
UpdateExtension on=pg_trgm version=1.5
DropExtension on={extension}
CreateTable name={new} unlogged={true|false}
RenameTable on={table} name={new}
DropTable on={table}
SetTableComment on={table} comment={new}
CopyTable on={table} name={new}
ExtractTable on={table} --into {new}={text}
JoinTable on={table} with={table}
SplitTable on={table} --into {new}='{integer} > 5' --into {new}
MergeTable on=north,south name={new}
MergeTable on=kept_east,kept_west name={new}
MoveColumn on={column} to={table}
CreatePartition name={new} of=places bound='FOR VALUES FROM (10) TO (20)'
AttachPartition on=north to=places bound=DEFAULT
DetachPartition on={table}
PartitionTable on={table} by='RANGE ({integer})'
DepartitionTable on={table}
Inherit on={table} from=kept_base
Disinherit on=kept_heir from=kept_base
SetReplicaIdentity on={table} identity={full|nothing|default}
SetReplicaIdentity on={table} index={my primary}
SetClusterIndex on={table} index={my primary}
SetUnlogged on={table} unlogged={true|false}
SetOptions on={table} set=fillfactor={50|70}
SetOptions on={index} set=fillfactor={50|70}
SetOptions on={view} set=security_barrier=true
SetStorage on={table} tablespace=pg_default
AddColumn in={table} name={new} type={int|text|serial|mood|positive} not_null={true|false}
AddColumn in={table} name={new} type=integer identity={always|by_default}
AddColumn in={table} name={new} type=integer generated='{integer} * 2'
RenameColumn on={column} name={new}
DropColumn on={column}
SetColumnComment on={column} comment={new}
CastColumn on={table @}.{integer} type=smallint
CastColumn on={table @}.{text} type='varchar(20)'
CastColumns on={table} cast={integer}=smallint cast='{text}=varchar(20)'
CopyColumn on={column} name={new}
FillColumn on={table @}.{integer} expr={7|twice(2)}
SetDefault on={table @}.{integer} expr={7|twice(2)} only={true|false}
DropDefault on={column}
AddNotNull on={column}
DropNotNull on={column}
AddIdentity on={column} identity={always|by_default}
DropIdentity on={column}
SetIdentityGeneration on={column} identity={always|by_default}
SerialToIdentity on={column} identity=by_default
IdentityToSerial on={column}
SetGeneratedExpression on={table @}.{integer} expr='{integer} + 2'
DropGeneratedExpression on={column}
AddPrimaryKey in={table} columns={integer}
ChangePrimaryKey on={table} columns={integer}
DropPrimaryKey on={primary}
AddUnique in={table} columns={integer} deferrable={true|false}
DropUnique on={unique}
AddForeignKey in={table} columns={integer} references={table} on_delete={no_action|cascade}
DropForeignKey on={foreign}
AddCheck in={table} expr='{integer} <> 3' not_valid={true|false}
DropCheck on={check}
AddExclusion in={table} columns='{integer} WITH ='
DropExclusion on={exclusion}
RenameConstraint on={constraint} name={new}
SetConstraintComment on={constraint} comment={new}
ValidateConstraint on={check}
SetConstraintDeferrable on={constraint} deferrable={true|false}
SetConstraintInitiallyDeferred on={constraint} initially_deferred={true|false}
SetConstraintEnforced on={constraint} enforced={true|false}
SetConstraintInherit on={check} inherit={true|false}
SetConstraintValid on={constraint} valid={true|false}
CreateIndex in={table} columns={integer} unique={true|false}
CreateIndex in={table} columns='lower({text})' where='{integer} > 0'
RenameIndex on={index} name={new}
DropIndex on={index}
SetIndexStatistics on={index} column=1 target={5|50}
SetExtensionDependency on={index} extension=plpgsql depends={true|false}
AttachIndex on=kept_part_id to=kept_whole_id
CreateSequence name={new} type={integer|bigint} increment={1|-2}
AlterSequence on={sequence} cache={1|5} cycle={true|false}
SetSequenceColumn on={sequence} column={table @}.{integer}
RenameSequence on={sequence} name={new}
DropSequence on={sequence}
CreateView name={new} query='SELECT * FROM {relation @}'
ReplaceView on={view} query='SELECT 1 AS stars FROM {table @}'
RenameView on={view} name={new}
DropView on={view}
CreateMaterializedView name={new} query='SELECT * FROM {table @}'
ReplaceMaterializedView on={materialized} query='SELECT * FROM {table @}'
RenameMaterializedView on={materialized} name={new}
DropMaterializedView on={materialized}
CreateType name={new} values=a,b
CreateDomain name={new} type=text not_null={true|false}
CreateCompositeType name={new}
CreateRangeType name={new} subtype=integer
MoveRows on=things child=tools back={true|false}
ReplaceRangeType on=kept_span subtype={int4|bigint}
RenameType on={type} name={new}
DropType on={type}
AddEnumValue in={enum} name={new} before={my value}
RenameEnumValue on={value} name={new}
DropEnumValue on={value}
ReorderEnumValues on=mood values=high,low,fair
CreatePolicy in={table} name={new} roles={reader|writer} using='{integer} > 0'
ReplacePolicy on={policy} command={all|select} using='{integer} > 1'
RenamePolicy on={policy} name={new}
DropPolicy on={policy}
SetRowLevelSecurity on={table} enabled={true|false} forced={true|false}
CreateFunction name={new} returns=bigint language=sql sql_body='RETURN (SELECT count(*) FROM {relation @})'
CreateProcedure name={new} params='n integer' language=plpgsql body='BEGIN END'
ReplaceFunction on={twice|lone} params='{n|m} integer' returns=integer language=sql traits=IMMUTABLE sql_body='RETURN $1 + 1'
RenameFunction on={routine} name={new}
DropFunction on={routine}
SetFunctionComment on={routine} comment={new}
CreateTrigger in={table} name={new} timing=after events=update columns={integer} per_row={true|false} call='touch()'
RenameTrigger on={trigger} name={new}
ReplaceTrigger on={trigger} call='{touch|kept_touch}()'
DropTrigger on={trigger}
EnableTrigger on={trigger} mode={replica|always}
DisableTrigger on={trigger}
SetPartitionTrigger on=kept_touched partition=kept_part state={disabled|always|enabled}
Grant on={relation} privileges={select|update|all} to={reader|writer} grant_option={true|false}
Grant on={column} privileges=select to=writer
Revoke on={relation} privileges={select|all} from=reader
Revoke on={routine} privileges=all from=public
GrantDefault objects={tables|sequences} privileges=select to=reader
RevokeDefault objects={tables|sequences} privileges=select from=reader
SetOwner on={relation} role=keeper
SetOwner on={type} role=keeper
SetComment on={view} comment={new}
SetComment on={index} comment={new}
CreateVerbatim name=product class=AGGREGATE identity='public.product(integer)' sql='CREATE AGGREGATE public.product(integer) (sfunc = int4mul, stype = integer)'
AlterVerbatim on=together sql='ALTER STATISTICS public.together SET STATISTICS 50'
DropVerbatim on={verbatim}
RunRawScript sql='SELECT 1' down='SELECT 2'
`
