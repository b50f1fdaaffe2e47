package ops

import (
	"errors"
	"strings"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// cutName reads `name=rest`, or a name alone.
func cutName(text string, slot *Slot, scope Scope) (name, rest string, err error) {
	typed := splitOutside(text, '=')[0]
	rest = strings.TrimSpace(strings.TrimPrefix(text[len(typed):], "="))
	err = (*nameValue)(&name).parse(strings.TrimSpace(typed), slot, scope)
	if name == "" && err == nil {
		err = errors.New("a table's name must come before the =")
	}
	return name, rest, err
}

// joinName is the reverse of cutName.
func joinName(name string, rest []string) string {
	if strings.ContainsAny(name, `="()`) || name != strings.TrimSpace(name) {
		name = pgsql.Ident(name)
	}
	if rest[0] == "" {
		return name
	}
	return name + "=" + rest[0]
}

// extractedValue is stored as a list of [name, columns].
type extractedValue []Extracted

func extractedFields(e *Extracted) []value {
	return []value{(*textValue)(&e.Name), (*idsValue)(&e.Columns)}
}

func (*extractedValue) form() string   { return "table=columns" }
func (v *extractedValue) isZero() bool { return len(*v) == 0 }
func (v *extractedValue) clear()       { *v = nil }

func (v *extractedValue) encode() oplog.Value { return encodeRecords(*v, extractedFields) }
func (v *extractedValue) decode(stored oplog.Value) error {
	return decodeRecords(v, stored, extractedFields)
}
func (v *extractedValue) walk(w *schema.Walker) { walkRecords(*v, w, extractedFields) }

func (v *extractedValue) parse(text string, slot *Slot, scope Scope) error {
	name, columns, err := cutName(text, slot, scope)
	if err == nil && columns == "" {
		err = errors.New("write the new table and its columns, as in addresses=street,city")
	}
	if err != nil {
		return err
	}
	*v = append(*v, Extracted{Name: name})
	return (*idsValue)(&(*v)[len(*v)-1].Columns).parse(columns, slot, scope)
}

func (v *extractedValue) show(slot *Slot, scope Scope) (texts []string) {
	for _, e := range *v {
		texts = append(texts, joinName(e.Name, (*idsValue)(&e.Columns).show(slot, scope)))
	}
	return texts
}

// partitionSpecsValue is stored as a list of [name, SQL].
type partitionSpecsValue struct {
	specs *[]PartitionSpec
	// key is the partition key that the bounds are read against, which the table does not have yet.
	key *schema.SQL
}

func partitionSpecFields(s *PartitionSpec) []value {
	return []value{(*textValue)(&s.Name), (*sqlValue)(&s.Where)}
}

func (*partitionSpecsValue) form() string   { return "table=SQL" }
func (v *partitionSpecsValue) isZero() bool { return len(*v.specs) == 0 }
func (v *partitionSpecsValue) clear()       { *v.specs = nil }

func (v *partitionSpecsValue) encode() oplog.Value {
	return encodeRecords(*v.specs, partitionSpecFields)
}
func (v *partitionSpecsValue) decode(stored oplog.Value) error {
	return decodeRecords(v.specs, stored, partitionSpecFields)
}
func (v *partitionSpecsValue) walk(w *schema.Walker) { walkRecords(*v.specs, w, partitionSpecFields) }

func (v *partitionSpecsValue) parse(text string, slot *Slot, scope Scope) error {
	name, sql, err := cutName(text, slot, scope)
	spec := PartitionSpec{Name: name}
	if err == nil && sql != "" {
		if table := scope.Catalog.Get(*slot.within); v.key != nil && table != nil {
			table = table.Clone()
			table.Table().PartitionBy, scope.Catalog = *v.key, scope.Catalog.Clone()
			scope.Catalog.Put(table)
		}
		err = (*sqlValue)(&spec.Where).parse(sql, slot, scope)
	}
	*v.specs = append(*v.specs, spec)
	return err
}

func (v *partitionSpecsValue) show(slot *Slot, scope Scope) (texts []string) {
	for _, spec := range *v.specs {
		texts = append(texts, joinName(spec.Name, (*sqlValue)(&spec.Where).show(slot, scope)))
	}
	return texts
}

// originsValue is stored as a list of [table, SQL].
type originsValue []Origin

func originFields(o *Origin) []value { return []value{(*idValue)(&o.Table), (*sqlValue)(&o.Where)} }

func (*originsValue) form() string   { return "table=SQL" }
func (v *originsValue) isZero() bool { return len(*v) == 0 }
func (v *originsValue) clear()       { *v = nil }

func (v *originsValue) encode() oplog.Value { return encodeRecords(*v, originFields) }
func (v *originsValue) decode(stored oplog.Value) error {
	return decodeRecords(v, stored, originFields)
}
func (v *originsValue) walk(w *schema.Walker) { walkRecords(*v, w, originFields) }

func (v *originsValue) parse(text string, slot *Slot, scope Scope) error {
	typed := splitOutside(text, '=')[0]
	if typed == text {
		return errors.New("write a source and its predicate, as in recent='year >= 2020'")
	}
	table, err := scope.Resolve(strings.TrimSpace(typed), schema.KindTable)
	if err != nil {
		return err
	}
	origin, site := Origin{Table: table.ID}, *slot
	site.within = &origin.Table
	err = (*sqlValue)(&origin.Where).parse(text[len(typed)+1:], &site, scope)
	*v = append(*v, origin)
	return err
}

func (v *originsValue) show(slot *Slot, scope Scope) (texts []string) {
	for _, origin := range *v {
		texts = append(texts, scope.Format(origin.Table)+"="+(*sqlValue)(&origin.Where).show(slot, scope)[0])
	}
	return texts
}

func encodeRecords[T any](items []T, fields func(*T) []value) oplog.Value {
	return encodeList(items, func(item T) oplog.Value { return record(fields(&item)...) })
}

func decodeRecords[T any, L ~[]T](items *L, stored oplog.Value, fields func(*T) []value) (err error) {
	*items, err = decodeList(stored, func(item *T, part oplog.Value) error {
		if err := decodeRecord(part, fields(item)...); err != nil || !fields(item)[0].isZero() {
			return err
		}
		return errors.New("an item names no table")
	})
	return err
}

func walkRecords[T any](items []T, w *schema.Walker, fields func(*T) []value) {
	for i := range items {
		for _, field := range fields(&items[i]) {
			field.walk(w)
		}
	}
}
