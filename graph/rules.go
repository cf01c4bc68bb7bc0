package graph

import "fmt"

// A Rule turns a parameter's gradient into the step that is added to it.
// Rules are expressions, so they compile, and fits differentiate through them.
type Rule struct {
	Name string

	// Step may declare and update state of its own in param's model.
	Step func(param, gradient Expr) Expr
}

// SGD is gradient descent: step = -rate gradient.
func SGD(rate Expr) Rule {
	return Rule{ruleName("sgd", rate), func(_, gradient Expr) Expr { return gradient.Mul(rate.Neg()) }}
}

// Momentum is gradient descent with a velocity:
//
//	v = decay v + gradient;  step = -rate v
func Momentum(rate, decay Expr) Rule {
	return Rule{ruleName("momentum", rate), func(param, gradient Expr) Expr {
		velocity := carry(param, "velocity", 0, param.Shape(), func(v Expr) Expr { return v.Mul(decay).Add(gradient) })
		return velocity.Mul(rate.Neg())
	}}
}

// Adam is the rule of Kingma and Ba (2015), with their constants. At step n:
//
//	m = 0.9 m + 0.1 gradient;  v = 0.999 v + 0.001 gradient²
//	step = -rate (m / (1 - 0.9ⁿ)) / (sqrt(v / (1 - 0.999ⁿ)) + 1e-8)
func Adam(rate Expr) Rule {
	return Rule{ruleName("adam", rate), func(param, gradient Expr) Expr {
		average := func(name string, decay float64, value Expr) Expr {
			mean := carry(param, name, 0, param.Shape(), func(old Expr) Expr { return old.Scale(decay).Add(value.Scale(1 - decay)) })
			bias := carry(param, name+"_bias", 1, nil, func(old Expr) Expr { return old.Scale(decay) })
			return mean.Div(Const(1).Sub(bias))
		}
		mean, power := average("mean", 0.9, gradient), average("power", 0.999, gradient.Square())
		return mean.Mul(rate.Neg()).Div(power.Sqrt().Add(Const(1e-8)))
	}}
}

// Averaged applies rule to the mean gradient of a batch instead of the sum.
func Averaged(rule Rule) Rule {
	return Rule{"averaged " + rule.Name, func(param, gradient Expr) Expr {
		return rule.Step(param, gradient.Div(Const(1).BatchSum()))
	}}
}

// carry declares state that follows a rule, and returns its next value.
func carry(param Expr, name string, start float64, shape []int, rule func(old Expr) Expr) Expr {
	m := param.Model()
	state := m.State(name, m.Fill(start, shape...))
	next := rule(state)
	m.Update(state, next)
	return next
}

func ruleName(rule string, rate Expr) string {
	if rate.term == nil || len(rate.term.Args) > 0 {
		return rule + " at a computed rate"
	}
	return fmt.Sprintf("%s at rate %s", rule, rate.name())
}

// A Constraint corrects the value that a rule proposes for a parameter.
type Constraint struct {
	Name  string
	Apply func(old, proposed Expr) Expr
}

// NonNegative puts a floor of 0 under a parameter.
func NonNegative() Constraint { return AtLeast(Const(0)) }

// AtLeast puts a floor under a parameter.
func AtLeast(low Expr) Constraint {
	return Constraint{boundName("at least", low), func(_, proposed Expr) Expr { return proposed.Maximum(low) }}
}

// AtMost puts a ceiling over a parameter.
func AtMost(high Expr) Constraint {
	return Constraint{boundName("at most", high), func(_, proposed Expr) Expr { return proposed.Minimum(high) }}
}

func boundName(side string, bound Expr) string {
	if bound.term == nil || len(bound.term.Args) > 0 {
		return side + " a computed bound"
	}
	return side + " " + bound.name()
}

// SumToOne keeps shares along a parameter's last axis: it centres the step,
// takes it, floors the result at 0 and divides by the sum.
func SumToOne() Constraint {
	return Constraint{"sum to 1", func(old, proposed Expr) Expr {
		shares := proposed.Sub(proposed.Sub(old).Mean(-1).Column()).Maximum(Const(0))
		return shares.Div(shares.Sum(-1).Column())
	}}
}
