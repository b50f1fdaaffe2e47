package ops

import (
	"cmp"
	"errors"
	"strconv"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// typeValue is stored as "text", or as ["text", id] where an oplog holds the type.
type typeValue schema.Type

func (*typeValue) form() string            { return "type" }
func (v *typeValue) isZero() bool          { return v.Text == "" }
func (v *typeValue) clear()                { *v = typeValue{} }
func (v *typeValue) walk(w *schema.Walker) { w.VisitType((*schema.Type)(v)) }

func (v *typeValue) encode() oplog.Value {
	if v.Element == 0 {
		return oplog.String(v.Text)
	}
	return record((*textValue)(&v.Text), (*idValue)(&v.Element))
}

func (v *typeValue) decode(stored oplog.Value) error {
	if stored.Shape == oplog.ListShape {
		return decodeRecord(stored, (*textValue)(&v.Text), (*idValue)(&v.Element))
	}
	v.Text = stored.Text
	return nil
}

func (v *typeValue) parse(text string, _ *Slot, scope Scope) error {
	t, err := scope.Binder().Type(text)
	*v = typeValue(t)
	return err
}

func (v *typeValue) show(_ *Slot, scope Scope) []string {
	if scope.Catalog.Last(v.Element) == nil {
		return []string{v.Text}
	}
	return []string{pgsql.TypeName(scope.Catalog, schema.Type(*v))}
}

// sqlValue is stored as ["text", canon, refs, outputs].
type sqlValue schema.SQL

func (*sqlValue) form() string            { return "SQL" }
func (v *sqlValue) isZero() bool          { return v.Text == "" }
func (v *sqlValue) clear()                { *v = sqlValue{} }
func (v *sqlValue) walk(w *schema.Walker) { w.VisitSQL((*schema.SQL)(v)) }

func (v *sqlValue) encode() oplog.Value {
	parts := []oplog.Value{
		oplog.String(v.Text), encodeCanon(v.Canon), encodeList(v.Refs, encodeRef),
		encodeList(v.Outputs, func(o schema.Output) oplog.Value {
			return record((*textValue)(&o.Name), (*idValue)(&o.Source), (*typeValue)(&o.Type))
		}),
	}
	for len(parts) > 1 && len(parts[len(parts)-1].Items) == 0 {
		parts = parts[:len(parts)-1]
	}
	return oplog.List(parts...)
}

func (v *sqlValue) decode(stored oplog.Value) (err error) {
	if stored.Shape != oplog.ListShape {
		v.Text = stored.Text
		return nil
	}
	parts := [4]oplog.Value{oplog.String(""), oplog.List(), oplog.List(), oplog.List()}
	if copy(parts[:], stored.Items) < len(stored.Items) {
		return errors.New("expected [text, canon, refs, outputs]")
	}
	v.Text = parts[0].Text
	v.Canon, err = decodeCanon(parts[1])
	if err != nil {
		return err
	}
	v.Refs, err = decodeList(parts[2], v.decodeRef)
	if err != nil {
		return err
	}
	v.Outputs, err = decodeList(parts[3], func(o *schema.Output, item oplog.Value) error {
		return decodeRecord(item, (*textValue)(&o.Name), (*idValue)(&o.Source), (*typeValue)(&o.Type))
	})
	return err
}

func encodeRef(r schema.Ref) oplog.Value {
	items := append(make([]oplog.Value, 0, 4), oplog.Word(string(r.Form)), oplog.Word(strconv.Itoa(r.At)), oplog.Word(strconv.Itoa(r.Len)))
	if r.Target != 0 || r.Text != "" {
		items = append(items, encodeID(r.Target))
	}
	if r.Text != "" {
		items = append(items, oplog.String(r.Text))
	}
	return oplog.List(items...)
}

// decodeRef inlines what decodeRecord would do, for speed: refs are most of a log that has many views.
func (v *sqlValue) decodeRef(r *schema.Ref, stored oplog.Value) error {
	items := stored.Items
	if len(items) < 3 || len(items) > 5 {
		return errors.New("expected a binding as [form, at, length, id, text]")
	}
	var errs [4]error
	r.Form = schema.RefForm(items[0].Text)
	r.At, errs[0] = strconv.Atoi(items[1].Text)
	r.Len, errs[1] = strconv.Atoi(items[2].Text)
	if len(items) > 3 {
		errs[2] = decodeID(&r.Target, items[3])
	}
	if len(items) > 4 {
		errs[3] = (*textValue)(&r.Text).decode(items[4])
	}
	if errs[0] != nil || errs[1] != nil || r.At < 0 || r.Len < 0 || r.Len > len(v.Text)-r.At {
		return errors.New("a binding lies outside its SQL; change SQL with op revise, not by hand")
	}
	return cmp.Or(errs[2], errs[3])
}

func encodeCanon(c schema.Canon) oplog.Value {
	if c.Version == 0 {
		return oplog.List()
	}
	head := []oplog.Value{oplog.Word(strconv.Itoa(c.Version)), oplog.Word(strconv.FormatUint(c.Digest, 16))}
	return oplog.List(append(head, encodeList(c.Uses, encodeID).Items...)...)
}

func decodeCanon(stored oplog.Value) (c schema.Canon, err error) {
	if len(stored.Items) < 2 {
		return c, nil
	}
	var errs [3]error
	c.Version, errs[0] = strconv.Atoi(stored.Items[0].Text)
	c.Digest, errs[1] = strconv.ParseUint(stored.Items[1].Text, 16, 64)
	c.Uses, errs[2] = decodeList(oplog.List(stored.Items[2:]...), decodeID)
	if errors.Join(errs[:]...) != nil {
		return c, errors.New("expected a canonical form as [version, digest, ids…]")
	}
	return c, nil
}

func (v *sqlValue) parse(text string, slot *Slot, scope Scope) error {
	site := pgsql.Site{Clause: slot.clause, On: slot.Within(scope.Catalog)}
	if slot.typed != nil {
		site.Type = *slot.typed
	} else if slot.within != nil {
		if e := scope.Catalog.Get(*slot.within); e != nil && e.Column() != nil && slot.clause == pgsql.Default {
			site.Type = scope.Catalog.TypeOf(e)
		}
	}
	if slot.params != nil {
		site.Params = *slot.params
	}
	sql, err := scope.Binder().Bind(site, text)
	*v = sqlValue(sql)
	return err
}

func (v *sqlValue) show(_ *Slot, scope Scope) []string {
	if !scope.knows(v) {
		return []string{v.Text}
	}
	return []string{pgsql.Render(scope.Catalog, schema.SQL(*v))}
}

// paramsValue is stored as a list of [type, name, mode, default].
type paramsValue []schema.Param

func (*paramsValue) form() string            { return "parameters" }
func (v *paramsValue) isZero() bool          { return len(*v) == 0 }
func (v *paramsValue) clear()                { *v = nil }
func (v *paramsValue) walk(w *schema.Walker) { w.VisitParams((*[]schema.Param)(v)) }

func paramFields(p *schema.Param) []value {
	return []value{(*typeValue)(&p.Type), (*textValue)(&p.Name), (*textValue)(&p.Mode), (*sqlValue)(&p.Default)}
}

func (v *paramsValue) encode() oplog.Value {
	return encodeList(*v, func(p schema.Param) oplog.Value { return record(paramFields(&p)...) })
}

func (v *paramsValue) decode(stored oplog.Value) (err error) {
	*v, err = decodeList(stored, func(p *schema.Param, item oplog.Value) error { return decodeRecord(item, paramFields(p)...) })
	return err
}

func (v *paramsValue) parse(text string, _ *Slot, scope Scope) (err error) {
	*v, err = scope.Binder().Params(text)
	return err
}

func (v *paramsValue) show(_ *Slot, scope Scope) []string {
	if !scope.knows(v) {
		return nil
	}
	return []string{string(ddl.Writer{Catalog: scope.Catalog}.Params(*v))}
}
