package core

import (
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/text"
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
	h := d.History()
	detail := OpDetail{Op: d.Op(i), Args: []ops.Arg{}, Up: []string{}, Down: []string{}, Hazards: []string{}}
	cursor := h.CursorAt(i)
	if op := h.Entries[i].Op(); op != nil && op.About().Category != ops.CategoryLog {
		detail.Args = append(detail.Args, cursor.Scope(i).Args(op)...)
		detail.Command = "retrofit " + text.Command(addCommand(detail.Kind, detail.Args)...)
	}
	if detail.Fault != nil {
		return detail, nil
	}
	up, err := cursor.Up(i)
	if err != nil {
		return detail, err
	}
	for _, step := range up.Steps {
		detail.Up = append(detail.Up, string(step.SQL)+";")
		for _, hazard := range [][2]string{{"loses ", step.Loses}, {"checks rows: ", step.Imposes}, {"breaks ", step.Breaks}} {
			if hazard[1] != "" {
				detail.Hazards = append(detail.Hazards, hazard[0]+hazard[1])
			}
		}
	}
	down, err := cursor.Down(i)
	if err != nil {
		detail.Irreversible = diag.From(err).Message
	}
	for _, step := range down {
		detail.Down = append(detail.Down, string(step.SQL)+";")
	}
	return detail, nil
}
