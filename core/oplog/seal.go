package oplog

import (
	"errors"
	"slices"
	"strconv"

	"example.com/retrofit/core/base/diag"
)

// SealKind is the Kind of a Seal's line.
const SealKind = "Seal"

// Seal is what a Seal's line covers: the ops between the Seal before it and itself.
type Seal struct {
	From, To OpID
	Ops      int
	Digest   string
	// Records is the digest of the data records that it covers too, if there may be any.
	Records string
}

// IsSeal reports whether the line is a Seal.
func (l Line) IsSeal() bool { return l.Kind == SealKind }

func (s Seal) payload() string {
	fields := []Field{
		{"from", Word(s.From.String())}, {"to", Word(s.To.String())},
		{"ops", Word(strconv.Itoa(s.Ops))}, {"digest", String(s.Digest)},
	}
	if s.Records != "" {
		fields = append(fields, Field{"records", String(s.Records)})
	}
	return FormatPayload(fields)
}

// ParseSeal reads the slots of a Seal's line.
func ParseSeal(line Line) (Seal, error) {
	fields, err := ParsePayload(line.Payload, nil)
	if err != nil {
		return Seal{}, err
	}
	var seal Seal
	if len(fields) == 5 {
		seal.Records = fields[4].Value.Text
	}
	if len(fields) >= 4 {
		seal.From, _ = ParseOpID(fields[0].Value.Text)
		seal.To, _ = ParseOpID(fields[1].Value.Text)
		seal.Ops, _ = strconv.Atoi(fields[2].Value.Text)
		seal.Digest = fields[3].Value.Text
	}
	if FormatPayload(fields) != seal.payload() {
		return Seal{}, errors.New("a Seal's slots are from, to, ops, digest and, where it covers data records, records")
	}
	return seal, nil
}

// sealOver computes the Seal that follows a chain. The Seal before it is its first leaf, which links the two.
func sealOver(chain []Line) Seal {
	from := SealedIn(chain)
	if from == len(chain) {
		return Seal{}
	}
	return Seal{From: chain[from].ID, To: chain[len(chain)-1].ID, Ops: len(chain) - from, Digest: digest(chain[max(from-1, 0):])}
}

// SealedIn counts the lines of a chain up to and including its last Seal.
func SealedIn(chain []Line) int {
	n := len(chain)
	for n > 0 && !chain[n-1].IsSeal() {
		n--
	}
	return n
}

// Sealed counts the trunk's lines up to and including its last Seal. The rest is the unsealed tail.
func (l *Log) Sealed() int {
	if n, _ := slices.BinarySearch(l.seals(), l.Trunk()); n > 0 {
		return l.seals()[n-1] + 1
	}
	return 0
}

// Seals lists the positions of all Seals; the caller must not change the list.
func (l *Log) Seals() []int { return l.seals() }

func (l *Log) findSeals() []int {
	var seals []int
	for at := range l.lines {
		if l.lines[at].IsSeal() {
			seals = append(seals, at)
		}
	}
	return seals
}

// SealsOver lists the Seals at or after a position that follow from it: those that a change there would break.
func (l *Log) SealsOver(at int) []Line {
	var seals []Line
	from, _ := slices.BinarySearch(l.seals(), at)
	to, _ := slices.BinarySearch(l.seals(), l.Reach(at))
	for _, seal := range l.seals()[from:to] {
		seals = append(seals, l.lines[seal])
	}
	return seals
}

// CheckUnsealed refuses a position that a Seal covers.
func (l *Log) CheckUnsealed(at int) error {
	seals := l.SealsOver(at)
	if len(seals) == 0 {
		return nil
	}
	line, seal := l.lines[at], seals[0]
	if line.IsSeal() {
		return diag.Refuse(CodeSealed, "op %s is a Seal", line.ID).At(l.Place(line)).
			WithHint("`retrofit op unseal %s` removes it", line.ID)
	}
	return diag.Refuse(CodeSealed, "op %s is sealed by %s", line.ID, seal.ID).At(l.Place(line)).
		WithHint("add an op that makes the change; if no database has applied this one, `retrofit op unseal %s` opens it", seal.ID)
}

// Seal puts a Seal with the given id after the op at a position of a linear log.
// records is the digest of the data records that it is to cover, or empty.
func (l *Log) Seal(at int, id OpID, records string) (*Log, error) {
	if at < l.Sealed() {
		return nil, diag.Refuse(CodeNothingToSeal, "no unsealed op stands at or before %s", l.before(at+1)).
			At(diag.Place{File: l.File()}).WithHint("`retrofit op list` shows where the unsealed tail begins")
	}
	seal := sealOver(l.lines[:at+1])
	seal.Records = records
	return l.Insert(at+1, Line{Kind: SealKind, ID: id, Payload: seal.payload()}), nil
}
