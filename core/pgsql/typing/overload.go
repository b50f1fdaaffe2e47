package typing

import (
	"slices"
	"sync"

	"example.com/retrofit/core/schema"
)

// Signature is one overload of a function or an operator.
type Signature struct {
	Params []Type
	Names  []string
	// Defaults counts the last parameters, which a call may leave out.
	Defaults int
	Result   Type
	// Columns are the out parameters.
	Columns                        []Column
	Variadic, Aggregate, Extension bool
	// Element is the routine or verbatim aggregate, when the catalog holds it.
	Element schema.ID
}

// Column is one column of a function's result.
type Column struct {
	Name string
	Type Type
}

// SignatureOf returns the signature of a catalog's routine.
func SignatureOf(e *schema.Element) Signature {
	s := Signature{Element: e.ID, Result: Of(e.Routine().Returns).Bare()}
	for _, p := range e.Routine().Params {
		t := Of(p.Type).Bare()
		if p.IsInput() {
			s.Params, s.Names, s.Variadic = append(s.Params, t), append(s.Names, p.Name), p.Mode == "variadic"
		}
		if !p.Default.IsZero() {
			s.Defaults++
		}
		if p.Mode != "" && p.Mode != "variadic" {
			s.Columns = append(s.Columns, Column{p.Name, t})
		}
	}
	if len(s.Columns) == 1 {
		s.Result = s.Columns[0].Type
	} else if len(s.Columns) > 1 {
		s.Result = Record
	}
	return s
}

// Call is the arguments of a call or the operands of an operator.
type Call struct {
	Args []Type
	// Names are those of the last arguments, which are passed by name.
	Names []string
	// Variadic says that the last argument has the word VARIADIC.
	Variadic, Operator bool
}

// Choice is the overload that a call means.
type Choice struct {
	// Signature is nil when none fits. When the choice is not Sure, it is the first that may.
	*Signature
	// Wants has the type that each argument is cast to, and zero for one that stays as it is.
	Wants []Type
	// Returns and Yields are the result and its columns in this call.
	Returns Type
	Yields  []Column
	// Spread counts the last arguments, which make up a variadic parameter's array.
	Spread      int
	Sure, Exact bool
}

// Same reports whether two calls run the same overload on the same types.
func (c Choice) Same(other Choice) bool {
	return c.Signature == other.Signature && slices.Equal(c.Wants, other.Wants)
}

var anyType = Type{Base: "any"}

// candidate is a signature with one parameter for each argument.
type candidate struct {
	*Signature
	params []Type
	spread int
}

// operation is a built-in operator with built-in operands, whose choice does not depend on the catalog.
type operation struct {
	overloads   *Signature
	left, right Type
}

// operations caches the choices, since = alone has some sixty overloads.
var operations sync.Map // operation to Choice

// Choose picks among overloads as PostgreSQL does. Of two with the same parameters, the earlier wins.
func (r Rules) Choose(overloads []Signature, call Call) Choice {
	if !call.Operator || len(overloads) == 0 || len(call.Args) != 2 || call.Args[0].Element|call.Args[1].Element != 0 {
		return r.choose(overloads, call)
	}
	key := operation{&overloads[0], call.Args[0], call.Args[1]}
	choice, known := operations.Load(key)
	if !known {
		choice, _ = operations.LoadOrStore(key, r.choose(overloads, call))
	}
	return choice.(Choice)
}

func (r Rules) choose(overloads []Signature, call Call) Choice {
	if exact, ok := r.exact(overloads, call); ok {
		return r.choice(exact, call, true, true)
	}
	var viable []candidate
	for i := range overloads {
		c, ok := call.fit(&overloads[i])
		if !ok || !r.accepts(c.params, call.Args) {
			continue
		}
		if duplicate := slices.IndexFunc(viable, func(v candidate) bool { return slices.Equal(v.params, c.params) }); duplicate < 0 {
			viable = append(viable, c)
		} else if viable[duplicate].spread > 0 && c.spread == 0 {
			viable[duplicate] = c
		}
	}
	if len(viable) == 0 {
		return Choice{}
	}
	known := !slices.ContainsFunc(call.Args, Type.IsZero)
	if known {
		viable = r.best(viable, call.Args)
	}
	// An extension that is not listed may add operators, but seldom overloads of one function.
	choice := r.choice(viable[0], call, len(viable) == 1 && (known || !call.Operator), false)
	if slices.ContainsFunc(viable, func(c candidate) bool { return c.Result != viable[0].Result }) {
		choice.Returns, choice.Yields = Type{}, nil
	}
	return choice
}

// exact finds an overload that needs no cast. An operator's untyped operand counts as of the other's type.
func (r Rules) exact(overloads []Signature, call Call) (candidate, bool) {
	tries := [][]Type{call.Args}
	if at := slices.Index(call.Args, Untyped); call.Operator && len(call.Args) == 2 && at >= 0 {
		other, base := call.Args[1-at], r.Underlying(call.Args[1-at])
		tries = [][]Type{{other, other}, {base, base}}
	}
	for _, args := range tries {
		for i := range overloads {
			if c, ok := call.fit(&overloads[i]); ok && c.spread == 0 && slices.Equal(c.params, args) {
				return c, true
			}
		}
	}
	return candidate{}, false
}

// fit lines a signature's parameters up with a call's arguments.
func (call Call) fit(s *Signature) (candidate, bool) {
	n := len(call.Args)
	if fixed := len(s.Params) - 1; s.Variadic && !call.Variadic && n > fixed && len(call.Names) == 0 {
		item := s.Params[fixed].Item()
		if family, shape := item.polymorphism(); shape == "array" {
			item.Base = [...]string{"anyelement", "anycompatible"}[family]
		}
		return candidate{s, slices.Concat(s.Params[:fixed], slices.Repeat([]Type{item}, n-fixed)), n - fixed}, true
	}
	if n > len(s.Params) || n < len(s.Params)-s.Defaults {
		return candidate{}, false
	}
	params := slices.Clip(s.Params[:n-len(call.Names)])
	for _, name := range call.Names {
		at := slices.Index(s.Names, name)
		if at < 0 {
			return candidate{}, false
		}
		params = append(params, s.Params[at])
	}
	return candidate{s, params, 0}, true
}

func (r Rules) accepts(params, args []Type) bool {
	generic := false
	for i, param := range params {
		if param.IsPolymorphic() {
			generic = true
		} else if param != anyType && !args[i].IsZero() && !r.Implicit(args[i], param) {
			return false
		}
	}
	if generic && !slices.ContainsFunc(args, Type.IsZero) {
		_, ok := r.instantiate(params, args)
		return ok
	}
	return true
}

func (r Rules) choice(c candidate, call Call, sure, exact bool) Choice {
	in, _ := r.instantiate(c.params, call.Args)
	choice := Choice{Signature: c.Signature, Returns: r.concrete(c.Result, in), Sure: sure, Exact: exact}
	for _, column := range c.Columns {
		choice.Yields = append(choice.Yields, Column{column.Name, r.concrete(column.Type, in)})
	}
	choice.Wants = make([]Type, len(c.params))
	for i, param := range c.params {
		if sure && param != anyType && param != Record {
			choice.Wants[i], choice.Spread = r.concrete(param, in), c.spread
		} else {
			choice.Spread = 0
		}
	}
	return choice
}
