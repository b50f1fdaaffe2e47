package typing

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/text"
)

var textPoint = text.Pattern(`^(?:srid=(\d+);\s*)?point\s*\(\s*(\S+)\s+(\S+?)\s*\)$`)

// spatialValue formats a point as PostGIS prints it: in hexadecimal EWKB. Other shapes stay as they are written.
func spatialValue(clean, base string) (string, bool) {
	match := textPoint().FindStringSubmatch(clean)
	if match == nil {
		_, err := hex.DecodeString(clean)
		return clean, err == nil && strings.HasPrefix(clean, "0101")
	}
	const littleEndian, point, hasSRID = 1, 1, 0x20000000
	srid, _ := strconv.ParseUint(match[1], 10, 32) // none is 0
	if srid == 0 && base == "geography" {
		srid = 4326
	}
	wire := binary.LittleEndian.AppendUint32([]byte{littleEndian}, point)
	if srid != 0 {
		wire = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(wire[:1], point|hasSRID), uint32(srid))
	}
	for _, written := range match[2:] {
		coordinate, err := strconv.ParseFloat(written, 64)
		if err != nil {
			return clean, false
		}
		wire = binary.LittleEndian.AppendUint64(wire, math.Float64bits(coordinate))
	}
	return hex.EncodeToString(wire), true
}

// vectorValue normalizes each number of one of pgvector's vectors.
func vectorValue(clean string) (string, bool) {
	numbers := strings.Split(strings.Trim(clean, "[]"), ",")
	for i, written := range numbers {
		number, err := strconv.ParseFloat(strings.TrimSpace(written), 32)
		if err != nil {
			return clean, false
		}
		numbers[i] = strconv.FormatFloat(number, 'g', -1, 32)
	}
	return strings.Join(numbers, ","), true
}
