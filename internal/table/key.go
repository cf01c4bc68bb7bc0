package table

import (
	"encoding/binary"
	"math"
)

// AppendKey appends numbers to a key by which rows can be compared. Equal
// numbers are spelled alike, as are all missing ones.
func AppendKey(key []byte, numbers ...float64) []byte {
	for _, x := range numbers {
		if math.IsNaN(x) {
			x = math.NaN()
		} else if x == 0 {
			x = 0 // and not -0
		}
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(x))
	}
	return key
}
