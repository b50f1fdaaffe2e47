package history

import "example.com/retrofit/core/oplog"

// ties holds, for a pair of logs of which one has ever needed the other, the last op that the first needed of the second.
//
// Once two logs are tied, each op records the other's head whenever that has moved. A drop then waits for
// the end of the other log's references, although it names none of them.
type ties map[[2]int]oplog.OpID

func tiesOf(h *History) ties {
	found := ties{}
	for i := range h.Entries {
		for _, need := range h.Entries[i].Needs {
			if at, ok := h.Find(need); ok {
				found[[2]int{h.Entries[i].Log, h.Entries[at].Log}] = need
			}
		}
	}
	return found
}

func (t ties) joins(a, b int) bool { return t[[2]int{a, b}] != 0 || t[[2]int{b, a}] != 0 }
