package typing

import "strings"

// MayBeVolatile reports whether a function that no log holds is volatile, or is not known.
func MayBeVolatile(function string) bool {
	return len(Functions(function)) == 0 || len(rows("volatile "+function)) > 0
}

// IsRelabeled reports whether a cast between two types leaves a value's bytes as they are.
func (r Rules) IsRelabeled(from, to Type) bool { return findCast(from, to).method == 'b' }

// IsPolymorphic reports whether a function's result depends on the types of its arguments.
func (s Signature) IsPolymorphic() bool {
	return strings.HasPrefix(s.Result.Base, "any") || s.Result == Record
}
