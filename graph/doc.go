// Package graph is where a model is written down: expressions, the parameters
// they use, and the rules by which those parameters learn.
//
// A model is a [Definition]: a function that writes the forward equation for one
// example. [Build] runs it, for data of a given shape, to make a gorgonia graph,
// and gorgonia derives the gradients. Package train adds the axes for rows and
// learners, and compiles the whole step.
//
// Expressions nest without error checks. The first mistake is kept, with the
// line that made it, and Build returns it.
package graph
