package capped

import (
	"io"
	"log"
	"math"
	"syscall"
)

func init() {
	const reservation = 1 << 32
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur == math.MaxUint64 {
		return
	}
	output := log.Writer()
	log.SetOutput(io.Discard)
	// A process may always lower its soft limit, and raise it again.
	_ = syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: min(limit.Cur, reservation), Max: limit.Max})
	release = func() {
		_ = syscall.Setrlimit(syscall.RLIMIT_AS, &limit)
		log.SetOutput(output)
	}
}
