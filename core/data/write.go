package data

import (
	"cmp"
	"path"
	"strconv"
	"strings"
	"time"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/schema"
)

const (
	suffix        = ".data.sql"
	setSearchPath = "SET search_path = "
	// namePartBytes keeps a file's name within every file system's limit.
	namePartBytes = 56
)

// newFile is a data file being put together. It holds on to the source's text until it is joined.
type newFile struct {
	Header
	schemaName, tableName string
	records               []*newRecord
	// log indexes the history's logs.
	log int
	// fills says that the file starts by loading rows, and not by changing those of an earlier one.
	fills bool
	// live is as in Statement.
	live bool
}

type newRecord struct {
	anchor                          oplog.OpID
	seq                             int
	removal, rekey                  bool
	recodes, repeats, shares, after []oplog.OpID
	shapes, names                   []shape
	statements                      []string
}

// name is <schema>.<table>.<minute>.<band>.<anchor>.data.sql. The anchor keeps two branches' files apart.
func (f *newFile) name(folder string, now time.Time) string {
	part := func(name string) string { return schema.CutName(project.FileName(name), namePartBytes) }
	band := string(f.Purpose)
	if f.Label != "" {
		band += "-" + part(f.Label)
	}
	first := f.records[0]
	return path.Join(folder, strings.Join([]string{
		part(cmp.Or(f.schemaName, f.Log)), part(cmp.Or(f.tableName, "_")), now.UTC().Format("200601021504"),
		band, first.anchor.String() + "-" + strconv.Itoa(first.seq),
	}, ".")+suffix)
}

func (f *newFile) text() string {
	heads, size := make([]string, len(f.records)), 0
	for i, r := range f.records {
		heads[i] = "\n" + r.directives()
		size += len(heads[i])
		for _, statement := range r.statements {
			size += len(statement) + 2
		}
	}
	prelude := f.directive() + setSearchPath + string(cmp.Or(ddl.Writer{}.F("%v", f.SearchPath), "''")) + ";\n"
	for _, set := range f.Settings.After(nil) {
		prelude += set + ";\n"
	}
	var out strings.Builder
	out.Grow(len(prelude) + size)
	out.WriteString(prelude)
	for i, r := range f.records {
		out.WriteString(heads[i])
		for _, statement := range r.statements {
			statement = escapeReturns(statement)
			out.WriteString(statement)
			out.WriteString(lineEnd(statement))
		}
	}
	return out.String()
}

// escapeReturns writes the carriage returns in a statement's strings as escapes, since git may take raw ones for line ends.
func escapeReturns(statement string) string {
	if !strings.Contains(statement, "\r") {
		return statement
	}
	var out strings.Builder
	var previous syntax.Token
	done := 0
	for t := range syntax.Scan(statement) {
		if t.Is("stdin") && previous.Is("from") {
			break // rows follow
		}
		hasPrefix := previous.Kind == syntax.WordToken && previous.End() == t.At
		previous = t
		if t.Kind != syntax.StringToken || hasPrefix || !strings.Contains(t.Text, "\r") {
			continue
		}
		value, known := cell{text: t.Text, plain: true}.value()
		if t.Text[0] == '$' {
			value, known = blockBody(t), true
		}
		if known {
			out.WriteString(statement[done:t.At] + literal(value))
			done = t.End()
		}
	}
	return out.String() + statement[done:]
}

func (r *newRecord) body() string {
	var out strings.Builder
	for _, statement := range r.statements {
		out.WriteString(statement + lineEnd(statement))
	}
	return out.String()
}

// lineEnd is what must follow a statement. PostgreSQL wants the line that closes a COPY to end as its rows do.
func lineEnd(statement string) string {
	switch {
	case strings.HasSuffix(statement, "\n"):
		return ""
	case strings.HasSuffix(statement, "\r\n"+endOfRows):
		return "\r\n"
	}
	return "\n"
}
