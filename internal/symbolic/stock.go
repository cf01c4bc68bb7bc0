package symbolic

import (
	"fmt"
	"strings"

	"gorgonia.org/gorgonia"

	"example.org/akin/internal/ir"
)

// readStock expresses one of gorgonia's own operations in primitives.
func readStock(node *gorgonia.Node, args []*ir.Node) (*ir.Node, error) {
	if node.Op() != nil && strings.HasPrefix(node.Op().String(), "+") {
		return ir.Apply(ir.Add, args...), nil
	}
	return nil, fmt.Errorf("gorgonia's %v is not supported", node.Op())
}
