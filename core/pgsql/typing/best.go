package typing

import "slices"

// best narrows candidates by the steps of "Type Conversion" in PostgreSQL's manual.
func (r Rules) best(candidates []candidate, given []Type) []candidate {
	if len(candidates) == 1 {
		return candidates
	}
	args := make([]Type, len(given))
	for i, arg := range given {
		args[i] = r.Underlying(arg)
	}
	candidates = keepMost(candidates, args, func(param, arg Type) bool { return param == arg })
	candidates = keepMost(candidates, args, func(param, arg Type) bool {
		facts := r.facts(param)
		return param == arg || facts.preferred && facts.category == r.facts(arg).category
	})
	if len(candidates) > 1 {
		candidates = r.byCategory(candidates, args)
	}
	typed := slices.Compact(slices.DeleteFunc(slices.Clone(args), func(t Type) bool { return t == Untyped }))
	if len(candidates) == 1 || len(typed) != 1 {
		return candidates
	}
	alike := slices.Repeat(typed, len(args))
	return keepAny(candidates, func(c candidate) bool { return r.accepts(c.params, alike) })
}

// keepMost keeps the candidates that match the most typed arguments.
func keepMost(candidates []candidate, args []Type, matches func(param, arg Type) bool) []candidate {
	var kept []candidate
	most := 0
	for _, c := range candidates {
		score := 0
		for i, arg := range args {
			if arg != Untyped && matches(c.params[i], arg) {
				score++
			}
		}
		if score > most {
			kept, most = kept[:0], score
		}
		if score == most {
			kept = append(kept, c)
		}
	}
	return kept
}

// keepAny keeps the candidates that pass, or all of them if none does.
func keepAny(candidates []candidate, passes func(candidate) bool) []candidate {
	if !slices.ContainsFunc(candidates, passes) {
		return candidates
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return !passes(c) })
}

// byCategory gives each untyped argument the string category if any candidate takes that, or else
// the category that all take, and there favours preferred types.
func (r Rules) byCategory(candidates []candidate, args []Type) []candidate {
	wanted := map[int]typeFacts{}
	for i, arg := range args {
		if arg != Untyped {
			continue
		}
		want, conflict := r.facts(candidates[0].params[i]), false
		for _, c := range candidates[1:] {
			switch facts := r.facts(c.params[i]); facts.category {
			case want.category:
				want.preferred = want.preferred || facts.preferred
			case stringCategory:
				want = facts
			default:
				conflict = true
			}
		}
		if conflict && want.category != stringCategory {
			return candidates
		}
		wanted[i] = want
	}
	return keepAny(candidates, func(c candidate) bool {
		for i, want := range wanted {
			if facts := r.facts(c.params[i]); facts.category != want.category || want.preferred && !facts.preferred {
				return false
			}
		}
		return true
	})
}
