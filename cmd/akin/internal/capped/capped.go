// Package capped lets akin run under a cap on virtual memory, as clusters set.
//
// While it is initialised, Starlark reserves 4 GB of addresses, to make integers
// a little faster. Under a cap that leaves little for the work, or fails with a
// message. Go initialises this package first, since its path sorts first and
// Starlark imports all that it does, and it has the reservation fail in silence.
package capped

// Release undoes what initialisation did. Call it as main begins.
func Release() { release() }

var release = func() {}
