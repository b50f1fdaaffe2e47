package oplog

import (
	"crypto/sha256"
	"encoding/hex"
	"math/bits"
	"strings"
	"sync"
)

const digestPrefix = "sha256:"

// digest is the Merkle root over lines, in the tree shape of RFC 6962.
func digest(lines []Line) string {
	root := merkleRoot(lines, new([]byte))
	return digestPrefix + hex.EncodeToString(root[:])
}

func merkleRoot(lines []Line, scratch *[]byte) [sha256.Size]byte {
	const leaf, node, worthAGoroutine = 0, 1, 8192
	if len(lines) == 1 {
		*scratch = lines[0].appendCanonical(append((*scratch)[:0], leaf))
		return sha256.Sum256(*scratch)
	}
	half := 1 << (bits.Len(uint(len(lines)-1)) - 1)
	var left, right [sha256.Size]byte
	if len(lines) < worthAGoroutine {
		left, right = merkleRoot(lines[:half], scratch), merkleRoot(lines[half:], scratch)
	} else {
		left, right = merkleRootsAtOnce(lines[:half], lines[half:])
	}
	*scratch = append(append(append((*scratch)[:0], node), left[:]...), right[:]...)
	return sha256.Sum256(*scratch)
}

func merkleRootsAtOnce(a, b []Line) (left, right [sha256.Size]byte) {
	var done sync.WaitGroup
	done.Go(func() { left = merkleRoot(a, new([]byte)) })
	right = merkleRoot(b, new([]byte))
	done.Wait()
	return left, right
}

// appendCanonical writes the line without the padding that stands outside its strings.
func (l Line) appendCanonical(buf []byte) []byte {
	start := len(buf)
	buf = l.appendTo(buf)
	end, quoted := start, false
	for i := start; i < len(buf); i++ {
		c := buf[i]
		switch {
		case c == '"':
			quoted = !quoted
		case c == '\\' && quoted && i+1 < len(buf):
			buf[end], c = c, buf[i+1]
			end, i = end+1, i+1
		case !quoted && (c == ' ' || c == '\t'):
			continue
		}
		buf[end] = c
		end++
	}
	return buf[:end]
}

// SameAct reports whether two lines say the same, whatever their ids and padding.
func (l Line) SameAct(other Line) bool {
	if l.Kind == other.Kind && l.Payload == other.Payload {
		return true
	}
	other.ID, other.Prev = l.ID, l.Prev
	return string(l.appendCanonical(nil)) == string(other.appendCanonical(nil))
}

// ActDigest is a short hash of what a line says and of some more text, whatever its place in the log and its padding.
func (l Line) ActDigest(more string) string {
	l.Prev = 0
	// A merge rewrites needs=, which follows the op's own slots, and so comes after the last string.
	if at := strings.LastIndex(l.Payload, "needs="); at > strings.LastIndexByte(l.Payload, '"') {
		l.Payload = strings.TrimRight(l.Payload[:at], ", \t")
	}
	sum := sha256.Sum256(append(l.appendCanonical(make([]byte, 0, 64+len(l.Payload))), more...))
	return hex.EncodeToString(sum[:8])
}
