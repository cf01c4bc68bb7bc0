// Package benchmarks times the workloads of peers/WORKLOADS.md on each engine
// and in hand-coded Go, and checks every result against peers/checksums.json:
//
//	go test ./benchmarks -run '^$' -bench Workload
//
// Runs use GOMAXPROCS threads, as set in the environment. The folder peers holds
// the same work in JAX, PyTorch, NumPy and Numba.
package benchmarks
