package model

import (
	"errors"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
)

// AuditKind is the name of an audit.
type AuditKind string

// The audits.
const (
	NotNull    AuditKind = "not_null"
	Unique     AuditKind = "unique"
	References AuditKind = "references"
	Check      AuditKind = "check"
)

// Audit is a rule that a model's rows must keep for its build to commit.
type Audit struct {
	Kind    AuditKind
	Columns []string
	// Model and its column ModelColumn are what a references audit looks in.
	Model, ModelColumn string
	// Condition is a check's SQL.
	Condition string
}

func (a Audit) String() string {
	var arguments []string
	for _, column := range a.Columns {
		arguments = append(arguments, pgsql.Ident(column))
	}
	switch a.Kind {
	case References:
		arguments = append(arguments, pgsql.Ident(a.Model)+"."+pgsql.Ident(a.ModelColumn))
	case Check:
		arguments = []string{a.Condition}
	}
	return string(a.Kind) + "(" + strings.Join(arguments, ", ") + ")"
}

var errAuditForms = errors.New("not_null(COLUMN, …), unique(COLUMN, …), references(COLUMN, MODEL.COLUMN) and check(CONDITION)")

func setAudits(c *Config, values []string) error {
	for _, value := range values {
		audit, err := readAudit(syntax.Tokenize(value))
		if err != nil {
			return err
		}
		c.Audits = append(c.Audits, audit)
	}
	return nil
}

func readAudit(ts syntax.Tokens) (Audit, error) {
	audit, end := Audit{Kind: AuditKind(strings.ToLower(ts.Get(0).Text))}, ts.Len()-1
	items := ts.Items(2, end)
	if !ts.Get(1).Is("(") || len(items) == 0 {
		return audit, errAuditForms
	}
	switch audit.Kind {
	case NotNull, Unique:
	case Check:
		audit.Condition = ts.Cut(2, end)
		query, fault := pgsql.ParseModelQuery("SELECT WHERE ("+audit.Condition+")", nil)
		if fault != nil {
			return audit, errors.New("one SQL condition in a check: " + fault.Message)
		}
		if len(items) > 1 || query.Mentions("__ref") || query.Mentions("__source") {
			return audit, errors.New("one SQL condition in a check, with no __ref or __source")
		}
		return audit, nil
	case References:
		at := items[len(items)-1][0]
		if len(items) != 2 || end-at != 3 || !ts.Get(at).IsName() || !ts.Get(at+1).Is(".") || !ts.Get(at+2).IsName() {
			return audit, errAuditForms
		}
		audit.Model, audit.ModelColumn, items = unquote(ts.Get(at).Text), ts.Get(at+2).Name(), items[:1]
	default:
		return audit, errAuditForms
	}
	for _, item := range items {
		if item[1]-item[0] != 1 || !ts.Get(item[0]).IsName() {
			return audit, errAuditForms
		}
		audit.Columns = append(audit.Columns, ts.Get(item[0]).Name())
	}
	return audit, nil
}

// AuditPlace is the line of the i-th audit.
func (m *Model) AuditPlace(i int) diag.Place {
	written, _ := m.header.find("audits")
	return m.source.place(written.offsets[i])
}

// editAudits writes again each audit that edit changes.
func (m *Model) editAudits(edit func(*Audit)) (splices []pgsql.Splice) {
	written, _ := m.header.find("audits")
	for i, audit := range m.Audits {
		audit.Columns = slices.Clone(audit.Columns)
		edit(&audit)
		if audit.String() != m.Audits[i].String() {
			splices = append(splices, written.replace(i, audit.String()))
		}
	}
	return splices
}
