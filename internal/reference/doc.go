// Package reference holds gradients derived by hand, for tests and benchmarks
// only: those of a Gaussian RBF network, of ALCOVE and of a ReLU perceptron.
//
// Tests hold the symbolic gradients to them, and benchmarks time them as
// "hand-coded Go". So they are written for speed, in plain Go, and share no code
// with the rest of the module. Arrays are flat and row-major. Arrays of the
// wrong length are a mistake in the calling test, and cause a panic.
package reference
