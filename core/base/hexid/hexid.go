// Package hexid is the 48-bit identity, written as 12 hex digits, that names ops and elements.
package hexid

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
)

const digits = 12

// ID is an identity in one layer. The type parameter keeps an op's id from being used as an element's.
// Zero means none.
type ID[Layer any] uint64

// Draw generates a random id.
func Draw[Layer any]() ID[Layer] {
	return ID[Layer](1 + rand.Uint64N(1<<48-1))
}

// Parse reads exactly 12 hex digits, in either case.
func Parse[Layer any](text string) (ID[Layer], bool) {
	if len(text) != digits {
		return 0, false
	}
	var id [8]byte
	_, err := hex.Decode(id[2:], []byte(text))
	return ID[Layer](binary.BigEndian.Uint64(id[:])), err == nil
}

// Derive returns an id computed from this one and a label, the same on every run.
func (id ID[Layer]) Derive(label string) ID[Layer] {
	sum := sha256.Sum256(append(id.Append(make([]byte, 0, 64)), label...))
	return max(ID[Layer](binary.BigEndian.Uint64(sum[:])>>16), 1)
}

// Append adds the id's digits to buf.
func (id ID[Layer]) Append(buf []byte) []byte {
	for shift := 4 * (digits - 1); shift >= 0; shift -= 4 {
		buf = append(buf, "0123456789abcdef"[id>>shift&15])
	}
	return buf
}

func (id ID[Layer]) String() string { return string(id.Append(make([]byte, 0, digits))) }

// MarshalText writes the id as its digits.
func (id ID[Layer]) MarshalText() ([]byte, error) { return id.Append(nil), nil }

// UnmarshalText reads what MarshalText writes.
func (id *ID[Layer]) UnmarshalText(text []byte) error {
	parsed, ok := Parse[Layer](string(text))
	if !ok {
		return fmt.Errorf("%q is not an id of 12 hex digits", text)
	}
	*id = parsed
	return nil
}
