package fit

import (
	"fmt"
	"strconv"
	"strings"
)

// A Shard is part Index, counted from 1, of work that is split Count ways. The
// shards' results, in order, are exactly those of the whole. The zero value is the whole.
type Shard struct{ Index, Count int }

// maxShards keeps a shard's arithmetic from overflowing.
const maxShards = 1 << 24

// UnmarshalText reads I/N.
func (s *Shard) UnmarshalText(text []byte) error {
	index, count, _ := strings.Cut(string(text), "/")
	s.Index, _ = strconv.Atoi(index)
	s.Count, _ = strconv.Atoi(count)
	if *s == (Shard{}) || s.check() != nil {
		return fmt.Errorf("%s: expected I/N with I from 1 to N, as in 2/8", text)
	}
	return nil
}

func (s Shard) check() error {
	if s != (Shard{}) && (s.Index < 1 || s.Index > s.Count || s.Count > maxShards) {
		return fmt.Errorf("shard %d/%d: expected an index from 1 to the count, which is at most %d", s.Index, s.Count, maxShards)
	}
	return nil
}

// Of returns the shard's share of n jobs: those from first up to end.
func (s Shard) Of(n int) (first, end int) {
	if s.Count == 0 {
		return 0, n
	}
	return (s.Index - 1) * n / s.Count, s.Index * n / s.Count
}
