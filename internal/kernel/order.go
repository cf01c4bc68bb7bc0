package kernel

import (
	"slices"

	"example.org/akin/internal/ir"
)

// order puts each group after those whose results it reads, and after all that
// read the old contents of its output. Where that cannot be done, as when two
// variables swap, the new value waits in a buffer of its own until the end.
func order(p *Program, groups []*group) []*group {
	unread := map[*Buffer]int{} // how many loads of a buffer's old contents are still to come
	for _, g := range groups {
		for _, load := range g.loads {
			unread[load.source.buffer]++
		}
	}
	done := map[*group]bool{nil: true}
	ready := func(g *group) bool {
		return !slices.ContainsFunc(g.loads, func(load *Expr) bool { return !done[load.source.producer] })
	}
	// A group may read its own output only at the element that it is about to write.
	safe := func(g *group) bool {
		others := unread[g.out]
		for _, load := range g.loads {
			if s := load.source; s.buffer == g.out && s.reshape == nil && slices.Equal(s.axes, ir.Leading(g.kept)) {
				others--
			}
		}
		return others == 0
	}

	var sorted, copies []*group
	for len(groups) > 0 {
		i := slices.IndexFunc(groups, func(g *group) bool { return ready(g) && safe(g) })
		if i < 0 {
			i = slices.IndexFunc(groups, ready)
			copies = append(copies, p.divert(groups[i]))
		}
		g := groups[i]
		for _, load := range g.loads {
			unread[load.source.buffer]--
		}
		done[g], sorted, groups = true, append(sorted, g), slices.Delete(groups, i, i+1)
	}
	return append(sorted, copies...)
}

// divert has g write to a new buffer, and returns a group that copies it home.
func (p *Program) divert(g *group) *group {
	load := &Expr{Op: ir.Leaf, source: source{producer: g, axes: ir.Leading(g.kept)}}
	home := &group{out: g.out, dims: g.out.dims, kept: g.kept, value: load, loads: []*Expr{load}}
	g.out = p.newBuffer("", Scratch, g.out.dims)
	g.out.Temporary = true
	return home
}
