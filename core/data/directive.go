package data

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// slots are the fields of a directive, in the syntax of an op's. done returns the first error.
type slots struct {
	fields []oplog.Field
	err    error
}

func directive(comment string) (string, *slots) {
	rest, isDirective := strings.CutPrefix(comment, directivePrefix)
	kind, payload, hasColon := strings.Cut(rest, ":")
	if !isDirective || !hasColon {
		return "", nil
	}
	fields, err := oplog.ParsePayload(strings.TrimSpace(payload), nil)
	return kind, &slots{fields, err}
}

func (s *slots) require(holds bool, fault string) {
	if !holds && s.err == nil {
		s.err = errors.New(fault)
	}
}

func (s *slots) done() error {
	if s.err == nil && len(s.fields) > 0 {
		return fmt.Errorf("unknown slot %s", s.fields[0].Name)
	}
	return s.err
}

func (s *slots) take(name string) (value oplog.Value) {
	if i := slices.IndexFunc(s.fields, func(f oplog.Field) bool { return f.Name == name }); i >= 0 {
		value = s.fields[i].Value
		s.fields = slices.Delete(s.fields, i, i+1)
	}
	return value
}

func (s *slots) text(name string) string { return s.take(name).Text }

func (s *slots) flag(name string) bool {
	value := s.text(name)
	s.require(value == "" || value == "true" || value == "false", name+" must be true or false")
	return value == "true"
}

func (s *slots) band(purpose, label string) Band {
	b := Band{Purpose(s.text(purpose)), s.text(label)}
	s.require(b.Purpose == "" || slices.Contains(Purposes, b.Purpose), "unknown purpose "+string(b.Purpose))
	s.require(b.Label == "" || b.Purpose == Seed, "only a seed has a label")
	return b
}

func id[ID any](s *slots, name string, parse func(string) (ID, bool)) ID {
	text := s.text(name)
	parsed, ok := parse(text)
	s.require(ok || text == "", name+" must be 12 hex digits")
	return parsed
}

// opids returns nil only for a slot that is not there.
func (s *slots) opids(name string) (ids []oplog.OpID) {
	list := s.take(name)
	if list.Shape == oplog.ListShape {
		ids = []oplog.OpID{}
	}
	for _, item := range list.Items {
		parsed, ok := oplog.ParseOpID(item.Text)
		s.require(ok, name+" must list opids")
		ids = append(ids, parsed)
	}
	return ids
}

func (s *slots) settings() (settings Settings) {
	for _, item := range s.take("settings").Items {
		pair := append(slices.Clip(item.Items), make([]oplog.Value, 2)...)
		s.require(len(item.Items) == 2 && isRecordSetting(pair[0].Text), "a setting is a parameter that decides how rows are read or written, and its value")
		settings = append(settings, Setting{pair[0].Text, pair[1].Text})
	}
	return settings
}

// shape reads a table or another element, whose columns or other parts are in the slot named list.
func (s *slots) shape(list string) shape {
	table := shape{id: id(s, "id", schema.ParseID), schema: s.text("schema"), name: s.text("name")}
	seen := map[schema.ID]bool{0: true, table.id: true}
	s.require(table.id != 0 && table.schema != "" && table.name != "", "a table needs an id, a schema and a name")
	for _, column := range s.take(list).Items {
		parts := append(slices.Clip(column.Items), make([]oplog.Value, 3)...)
		id, ok := schema.ParseID(parts[0].Text)
		s.require(ok && !seen[id] && (len(column.Items) == 3 || list == "parts" && len(column.Items) == 2), "a column is an id of its own, a name and a type")
		seen[id] = true
		table.columns = append(table.columns, columnShape{id, parts[1].Text, parts[2].Text})
	}
	return table
}

// fields builds a directive, leaving out what is zero.
type fields []oplog.Field

func (fs *fields) add(name string, present bool, value oplog.Value) {
	if present {
		*fs = append(*fs, oplog.Field{Name: name, Value: value})
	}
}

func (fs *fields) word(name, value string)   { fs.add(name, value != "", oplog.Word(value)) }
func (fs *fields) text(name, value string)   { fs.add(name, value != "", oplog.String(value)) }
func (fs *fields) flag(name string, on bool) { fs.add(name, on, oplog.Word("true")) }

func (fs *fields) directive(kind string) string {
	return directivePrefix + kind + ": " + oplog.FormatPayload(*fs) + "\n"
}

func (h Header) directive() string {
	var fs fields
	fs.word("format", format)
	fs.text("log", h.Log)
	fs.text("table", h.Table)
	fs.add("id", h.TableID != 0, oplog.Word(h.TableID.String()))
	fs.word("purpose", string(h.Purpose))
	fs.text("label", h.Label)
	fs.add("follows", h.Follows != 0, oplog.Word(h.Follows.String()))
	fs.flag("whole", h.Whole)
	fs.flag("unmatched", h.Unmatched)
	fs.flag("settled", h.IncludesTriggerEffects)
	fs.word("copies", string(h.Copies.Purpose))
	fs.text("copies_label", h.Copies.Label)
	var schemas []oplog.Value
	for _, name := range h.SearchPath {
		schemas = append(schemas, oplog.String(name))
	}
	fs.add("search_path", true, oplog.List(schemas...))
	var settings []oplog.Value
	for _, setting := range h.Settings {
		settings = append(settings, oplog.List(oplog.String(setting.Name), oplog.String(setting.Value)))
	}
	fs.add("settings", settings != nil, oplog.List(settings...))
	return fs.directive(fileDirective)
}

func (r *newRecord) directives() string {
	var out strings.Builder
	for _, table := range r.shapes {
		var columns []oplog.Value
		for _, c := range table.columns {
			columns = append(columns, oplog.List(oplog.Word(c.id.String()), oplog.String(c.name), oplog.String(c.typ)))
		}
		fs := table.fields()
		fs.add("columns", true, oplog.List(columns...))
		out.WriteString(fs.directive(tableDirective))
	}
	for _, named := range r.names {
		var parts []oplog.Value
		for _, part := range named.columns {
			parts = append(parts, oplog.List(oplog.Word(part.id.String()), oplog.String(part.name)))
		}
		fs := named.fields()
		fs.add("parts", parts != nil, oplog.List(parts...))
		out.WriteString(fs.directive(nameDirective))
	}
	var fs fields
	fs.word("anchor", r.anchor.String())
	fs.word("seq", strconv.Itoa(r.seq))
	fs.flag("removal", r.removal)
	fs.flag("rekey", r.rekey)
	fs.add("recodes", true, opidList(r.recodes))
	fs.add("repeats", r.repeats != nil, opidList(r.repeats))
	fs.add("shares", r.shares != nil, opidList(r.shares))
	fs.add("after", r.after != nil, opidList(r.after))
	return out.String() + fs.directive(recordDirective)
}

func (s shape) fields() (fs fields) {
	fs.word("id", s.id.String())
	fs.text("schema", s.schema)
	fs.text("name", s.name)
	return fs
}

func opidList(ids []oplog.OpID) oplog.Value {
	words := make([]oplog.Value, len(ids))
	for i, id := range ids {
		words[i] = oplog.Word(id.String())
	}
	return oplog.List(words...)
}
