package ddl

import (
	"fmt"
	"strconv"

	"example.com/retrofit/core/schema"
)

func (w Writer) sequence(e *schema.Element) Text {
	s := e.Sequence()
	return w.F("CREATE %vSEQUENCE %v%v%v", w.If(s.Unlogged, "UNLOGGED "), e, w.If(s.Type != "bigint", " AS %v", Text(s.Type)), sequenceOptions(s))
}

// sequenceOptions formats the settings that PostgreSQL would not choose by itself.
func sequenceOptions(s *schema.Sequence) Text {
	usual := schema.DefaultSequence(s.Type, s.Increment)
	usual.Increment, usual.Start = 1, s.NaturalStart()
	return SequenceChanges(&usual, s)
}

// SequenceChanges formats the settings in which two sequences differ, type aside, each after a space.
func SequenceChanges(from, to *schema.Sequence) Text {
	var text string
	for _, setting := range []struct {
		words    string
		from, to int64
	}{
		{"INCREMENT BY", from.Increment, to.Increment}, {"MINVALUE", from.Min, to.Min}, {"MAXVALUE", from.Max, to.Max},
		{"START WITH", from.Start, to.Start}, {"CACHE", from.Cache, to.Cache},
	} {
		if setting.from != setting.to {
			text += fmt.Sprintf(" %s %d", setting.words, setting.to)
		}
	}
	switch {
	case to.Cycle && !from.Cycle:
		text += " CYCLE"
	case from.Cycle && !to.Cycle:
		text += " NO CYCLE"
	}
	return Text(text)
}

// identityType returns the statement, if it needs one, that gives an identity's sequence another type than its column's.
// The identity clause cannot say that.
func (w Writer) identityType(e *schema.Element) []Text {
	s := e.Sequence()
	made := s.Within(w.Last(s.OwnedBy).Column().Type.Parts().Base)
	if made.Type == s.Type {
		return nil
	}
	return []Text{w.F("ALTER SEQUENCE %v AS %v", e, Text(s.Type)) + Text(fmt.Sprintf(" MINVALUE %d MAXVALUE %d", s.Min, s.Max)) +
		w.If(made.Start != s.Start, " START WITH %v RESTART", Text(strconv.FormatInt(s.Start, 10)))}
}

// OwnedBy is the statement that ties a sequence to a column, or to none.
func (w Writer) OwnedBy(sequence *schema.Element, column schema.ID) Text {
	if column == 0 {
		return w.F("ALTER SEQUENCE %v OWNED BY NONE", sequence)
	}
	return w.F("ALTER SEQUENCE %v OWNED BY %v.%v", sequence, w.Last(column).Parent, column)
}

// Advance is the statement that moves a sequence past the values in its column. It never moves it back.
func (w Writer) Advance(sequence, column *schema.Element) Text {
	return w.advance(sequence, column, false)
}

// AdvanceInSteps is Advance by a whole number of the sequence's increments, so that sequences which interleave stay apart.
func (w Writer) AdvanceInSteps(sequence, column *schema.Element) Text {
	return w.advance(sequence, column, true)
}

func (w Writer) advance(sequence, column *schema.Element, inSteps bool) Text {
	furthest, beyond := Text("max"), Text(">=")
	if sequence.Sequence().Increment < 0 {
		furthest, beyond = "min", "<="
	}
	reached, last := w.F("%v(%v)", furthest, column), w.F("(SELECT last_value FROM %v)", sequence)
	value := reached
	if increment := sequence.Sequence().Increment; inSteps && increment != 1 && increment != -1 {
		value = w.F("%[1]v - mod(%[1]v - %[2]v, %[3]v)", reached, last, Text(strconv.FormatInt(increment, 10)))
	}
	return Block(w.F("PERFORM setval(%v, %v) FROM %v HAVING %v %v %v", Literal(string(w.Name(sequence))), value, column.Parent, reached, beyond, last))
}
