package schema

import "slices"

// Routine is a function or a procedure.
type Routine struct {
	Params []Param
	// Returns is zero for a procedure, and where out or table parameters give the result.
	Returns    Type
	ReturnsSet bool
	Language   string
	// Body is the string after AS, which is opaque to PostgreSQL too. Symbol follows it in a C function.
	Body, Symbol string
	// SQLBody is `RETURN …` or `BEGIN ATOMIC … END`, in place of Body.
	SQLBody SQL
	// Traits are the other clauses that differ from the defaults, such as `STABLE` or `SET search_path TO 'public'`,
	// as pgsql formats and orders them.
	Traits []string
}

// Param is a routine's parameter.
type Param struct {
	// Mode is "" for in, or "out", "inout", "variadic" or "table".
	Mode    string
	Name    string
	Type    Type
	Default SQL
}

// IsInput reports whether callers pass the parameter.
func (p Param) IsInput() bool { return p.Mode != "out" && p.Mode != "table" }

func (r *Routine) clone() Def { return copyOf(r) }

func (r *Routine) walk(w *Walker) {
	w.VisitParams(&r.Params)
	w.VisitType(&r.Returns)
	w.VisitSQL(&r.SQLBody)
}

// Signature lists the types that tell the routine from others of its name.
func (r *Routine) Signature() []Type {
	var types []Type
	for _, p := range r.Params {
		if p.IsInput() {
			types = append(types, p.Type)
		}
	}
	return types
}

// HasSignature reports whether the routine takes exactly these types.
func (r *Routine) HasSignature(types []Type) bool {
	return slices.EqualFunc(r.Signature(), types, Type.SameBase)
}
