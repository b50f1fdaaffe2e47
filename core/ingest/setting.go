package ingest

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// A statement on an object that is in no oplog is kept as a verbatim element of the class MemberSetting.

// keepUnmanaged keeps the statement on one of PostgreSQL's own objects, or on one that it may have.
func (im *importer) keepUnmanaged() {
	if im.fromDump && im.onSupabase {
		im.remark(providedLeft, "the platform's event triggers and publications")
		return
	}
	im.keepSetting()
}

// keepSetting keeps the statement or, of one that names several objects, the part for the current one.
func (im *importer) keepSetting(needs ...schema.ID) {
	sql := im.withoutPassword()
	if im.objectText != "" {
		sql = im.objectText
	}
	im.keepSettingAs(sql, needs...)
}

func (im *importer) keepSettingAs(sql string, needs ...schema.ID) {
	if sql != "" {
		im.addSetting(im.defaultSchema(), im.withSearchPath(sql), needs)
		im.remark(ofMembers, im.verb())
	}
}

// memberSetting keeps a statement on the members of a schema's extensions.
func (im *importer) memberSetting(home schema.ID, sql string) {
	im.addSetting(home, sql, schema.IDs(im.Children(home, schema.KindExtension)))
	im.remark(ofMembers, im.verb())
}

func (im *importer) addSetting(home schema.ID, sql string, needs []schema.ID) {
	im.addSettingNamed(strings.ToLower(im.ts.Get(0).Text), home, sql, needs)
}

func (im *importer) addSettingNamed(verb string, home schema.ID, sql string, needs []schema.ID) {
	digest := fnv.New32a()
	_, _ = digest.Write([]byte(sql))
	base := fmt.Sprintf("%s_%08x", verb, digest.Sum32())
	name := base
	// A repeated grant or comment makes the earlier one redundant. Whether a repeated CREATE or DROP works depends on the earlier one.
	for n := 2; im.Find(home, schema.KindVerbatim, name) != nil; n++ {
		if im.setsMember() {
			im.do(ops.Dropping(im.Find(home, schema.KindVerbatim, name)))
		} else {
			name = fmt.Sprintf("%s_%d", base, n)
		}
	}
	def := schema.Verbatim{Class: schema.MemberSetting, Identity: schema.SQL{Text: name}, Statement: im.bind(pgsql.Statement, 0, sql), Needs: needs}
	im.do(&ops.CreateVerbatim{Birth: ops.Birth{In: home, Name: name}, Def: def})
}

// setsMember reports whether the statement is of a kind that dumps and migrations apply to an extension's members.
func (im *importer) setsMember() bool {
	tree := im.Stmt.Tree
	return tree.GetGrantStmt() != nil || tree.GetCommentStmt() != nil || tree.GetSecLabelStmt() != nil ||
		tree.GetAlterOwnerStmt() != nil || tree.GetAlterFunctionStmt() != nil
}

// eachObject runs some work for each object that a GRANT or DROP lists, which may abandon that one alone.
// The list ends before one of some words.
func (im *importer) eachObject(objects []*syntax.Node, from int, ends []string, work func(object *syntax.Node)) {
	defer func() { im.objectText = "" }()
	end := im.ts.Until(from, ends...)
	var items [][2]int
	if len(objects) > 1 {
		items = im.ts.Items(from, end)
	}
	for i, object := range objects {
		if len(items) == len(objects) {
			im.objectText = strings.TrimSpace(im.ts.Cut(0, from) + " " + im.ts.Cut(items[i][0], items[i][1]) + " " + im.rest(end))
		}
		divertible(func() { work(object) })
	}
}

var objectWords = []string{
	"table", "tables", "sequence", "sequences", "function", "functions", "procedure", "procedures", "routine", "routines", "schema", "type", "domain",
	"language", "all", "in", "foreign", "data", "wrapper", "server", "materialized", "view", "index", "concurrently", "if", "exists", "aggregate", "publication",
}

// firstObject returns the token at which the list of a GRANT or DROP starts, past the words for its kind.
func (im *importer) firstObject(from int) int {
	for im.ts.Get(from).IsAny(objectWords...) && !im.ts.Get(from+1).IsAny(",", ".", "(") {
		from++
	}
	return from
}

// withoutPassword returns the statement, less the password in its OPTIONS; nothing if that was all it set.
func (im *importer) withoutPassword() string {
	open := im.ts.Find(0, "options", "(") + 1
	if open == 0 {
		return im.Text
	}
	end := im.ts.Next(open)
	items := im.ts.Items(open+1, end-1)
	var kept []string
	for _, item := range items {
		option := im.ts.Cut(item[0], item[1])
		if !strings.HasSuffix(im.ts.Get(item[1]-2).Name(), "password") && !syntax.ContainsPassword(option) {
			kept = append(kept, option)
		}
	}
	if len(kept) == len(items) {
		return im.Text
	}
	im.remark(secretLeft, im.verb())
	switch {
	case len(kept) > 0:
		return im.ts.Cut(0, open+1) + strings.Join(kept, ", ") + im.rest(end-1)
	case im.ts.Get(0).Is("create"):
		return im.ts.Cut(0, open-1)
	}
	return ""
}

// withSearchPath wraps SQL that is kept as written in the source's search path.
func (im *importer) withSearchPath(sql string) string {
	if sql == "" || len(im.path) == 0 || slices.Equal(im.path, im.pathFrom(schema.Public)) {
		return sql
	}
	return "SET search_path TO " + literals(im.path) + ";\n" + sql + ";\nRESET search_path"
}
