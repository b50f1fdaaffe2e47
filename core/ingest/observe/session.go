package observe

import (
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/rehearse"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
	"example.com/retrofit/core/server/scratch"
)

// Failed is the code for a statement that the throwaway server refuses.
const Failed diag.Code = "observe-failed"

// start makes the cluster, and a database in it.
func (o *Observer) start(author *history.Author) (err error) {
	o.cluster, err = scratch.Start(o.ctx)
	if err != nil {
		return err
	}
	o.database, err = o.cluster.NewDatabase(o.ctx)
	if err != nil {
		return err
	}
	if err := o.runPrelude(author.Catalog); err != nil {
		return err
	}
	o.reader, err = o.database.Connect(o.ctx)
	if err != nil {
		return err
	}
	return o.buildBase()
}

// runPrelude creates the objects that the project refers to and does not manage. log is what the import has built so far.
func (o *Observer) runPrelude(log *schema.Catalog) error {
	o.onPlatform = log.Platform() != ""
	sql := rehearse.StandIns(o.base, o.base.Tree(0))
	if o.prelude != nil {
		sql = o.prelude.SQL
	} else if o.onPlatform && o.base.Platform() == "" {
		sql += platform.SupabaseStandIn(func(home string) bool { return log.FindSchema(home) != nil })
	}
	if sql == "" {
		return nil
	}
	if _, err := o.database.Psql(o.ctx, sql); diag.Is(err, scratch.ScriptFailed) {
		return diag.Refuse(Failed, "the throwaway server refused line %d of the prelude: %s", diag.From(err).Line, diag.From(err).Message).
			WithHint("the file that prelude names in retrofit.toml must run on an empty database")
	} else if err != nil {
		return err
	}
	return nil
}

// provideTables makes stand-ins for the tables that some foreign keys point to, unless the prelude or the platform has them.
func (o *Observer) provideTables(log *schema.Catalog, keys []*schema.Element) error {
	for _, key := range keys {
		home, sql := rehearse.KeyStandIn(log, key)
		if sql == "" || o.prelude != nil || o.onPlatform && platform.HasSchema(home) {
			continue
		}
		if err := o.run(ingest.Step{SQL: sql}); err != nil {
			return err
		}
	}
	return nil
}

// buildBase gives the database what the logs hold already. Without their grants, a change to a table would seem to revoke those.
func (o *Observer) buildBase() error {
	if len(o.base.Children(0, schema.KindSchema)) == 0 {
		return nil
	}
	script, err := emit.Snapshot(o.base, emit.SnapshotOptions{})
	if err != nil {
		return err
	}
	if _, err := o.database.Psql(o.ctx, rehearse.ClusterOf(o.base.Tree(0))); err != nil {
		return err
	}
	if err := o.connect([]string{schema.Public}); err != nil {
		return err
	}
	for _, home := range o.base.Children(0, schema.KindSchema) {
		o.provided["CREATE SCHEMA "+pgsql.Ident(home.Name)] = true
	}
	return o.run(ingest.Step{SQL: script.Text()})
}

// Close removes the cluster, if one was needed.
func (o *Observer) Close() error {
	for _, conn := range []*pgx.Conn{o.reader, o.session} {
		if conn != nil {
			_ = conn.Close(o.ctx) // the server is about to go
		}
	}
	if o.cluster == nil {
		return nil
	}
	return o.cluster.Close()
}

func (o *Observer) connect(path []string) (err error) {
	if o.session != nil {
		if err := errors.Join(o.commit(), o.session.Close(o.ctx)); err != nil {
			return err
		}
	}
	quoted := make([]string, len(path))
	for i, name := range path {
		quoted[i] = pgsql.Ident(name)
	}
	config := o.reader.Config()
	config.RuntimeParams["search_path"] = strings.Join(quoted, ",")
	o.session, err = pgx.ConnectConfig(o.ctx, config)
	if err != nil {
		return err
	}
	return o.provide("SCHEMA", path[0])
}

func (o *Observer) inTransaction() bool { return o.session.PgConn().TxStatus() != 'I' }

// commit ends the source's open transaction, so that the reader sees what it has done.
func (o *Observer) commit() error {
	if !o.inTransaction() {
		return nil
	}
	return o.exec("COMMIT")
}

func (o *Observer) exec(sql string) error { return o.session.PgConn().Exec(o.ctx, sql).Close() }

// provide makes a role, schema or tablespace that the source takes to exist, unless it does.
func (o *Observer) provide(kind, name string) error {
	sql := "CREATE " + kind + " " + pgsql.Ident(name)
	if o.provided[sql] || strings.HasPrefix(name, "pg_") || kind == "ROLE" && (name == "none" || name == "public") {
		return nil
	}
	o.provided[sql] = true
	if kind == "TABLESPACE" {
		if _, err := o.reader.Exec(o.ctx, "SET allow_in_place_tablespaces = on"); err != nil {
			return err
		}
		sql += " LOCATION ''"
	}
	if _, err := o.reader.Exec(o.ctx, sql); err != nil && stateOf(err) != duplicateObject && stateOf(err) != duplicateSchema {
		return err
	}
	return nil
}

// The SQLSTATEs for what exists already.
const (
	duplicateObject = "42710"
	duplicateSchema = "42P06"
)

func stateOf(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

var lacking = text.Pattern(`^(role|tablespace) "(.*)" does not exist$`)

func (o *Observer) run(step ingest.Step) error {
	if step.SearchPath != nil {
		return o.connect(step.SearchPath)
	}
	var err error
	for _, role := range step.Roles {
		err = errors.Join(err, o.provide("ROLE", role))
	}
	for _, name := range step.Schemas {
		err = errors.Join(err, o.provide("SCHEMA", name))
	}
	for err == nil && step.SQL != "" {
		if step.Copies {
			_, err = o.session.PgConn().CopyFrom(o.ctx, strings.NewReader(step.Rows), step.SQL)
		} else {
			err = o.exec(rehearse.WithOptionalLabels(step.SQL))
		}
		failure, ok := errors.AsType[*pgconn.PgError](err)
		if !ok {
			break
		}
		match, known := lacking().FindStringSubmatch(failure.Message), len(o.provided)
		if words := syntax.Tokenize(step.SQL); failure.Code == duplicateSchema && o.provided["CREATE SCHEMA "+pgsql.Ident(words.Get(2).Name())] && !o.inTransaction() {
			return nil
		} else if match != nil && !o.inTransaction() && o.provide(strings.ToUpper(match[1]), match[2]) == nil && len(o.provided) > known {
			err = nil
			continue
		}
		return diag.Refuse(Failed, "the throwaway server refused the statement: %s", failure.Message).At(step.Place).
			WithHint("the source must run on an empty database; PG_BIN names the PostgreSQL to use, which needs the source's extensions, and prelude in retrofit.toml a file that makes what the source does not")
	}
	return err
}
