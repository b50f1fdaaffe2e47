package core

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/ops"
)

// OpDetail is one op in full.
type OpDetail struct {
	Op
	// Args are its slots, with elements by the names that they had then.
	Args []ops.Arg `json:"args"`
	// Command is the op add that would have made it.
	Command string   `json:"command,omitempty"`
	Up      []string `json:"up"`
	Down    []string `json:"down"`
	// Irreversible says why there is no Down, where the op has an effect.
	Irreversible string   `json:"irreversible,omitempty"`
	Hazards      []string `json:"hazards"`
}

// ShowOp describes an op of the selected schema, with its SQL in both directions.
func (d *Draft) ShowOp(opid string) (OpDetail, error) {
	i, err := d.FindOp(opid)
	if err != nil {
		return OpDetail{}, err
	}
	x := d.Browse().Explain(i)
	detail := OpDetail{Op: d.Op(i), Args: []ops.Arg{}, Up: []string{}, Down: []string{}, Hazards: []string{}}
	if op := d.History().Entries[i].Op(); op != nil && op.About().Category != ops.CategoryLog {
		detail.Args = append(detail.Args, x.Args...)
		words := addCommand(detail.Kind, detail.Args)
		if d.direct != "" {
			words = append(words, "-f", d.options.File)
		} else if len(d.config.Schemas) > 1 {
			words = append(words, "--schema", detail.Schema)
		}
		detail.Command = "retrofit " + text.Command(words...)
	}
	for _, step := range x.Up {
		detail.Up = append(detail.Up, step.SQL)
		for _, hazard := range step.Hazards {
			if words := hazard.String(); !slices.Contains(detail.Hazards, words) {
				detail.Hazards = append(detail.Hazards, words)
			}
		}
	}
	if x.Irreversible != nil {
		detail.Irreversible = diag.From(x.Irreversible).Message
		return detail, nil
	}
	for _, step := range x.Down {
		detail.Down = append(detail.Down, step.SQL)
	}
	return detail, nil
}
