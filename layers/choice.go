package layers

import "example.org/akin/graph"

// Softmax returns exp(logits) / Σ exp(logits), [K], without overflow.
func Softmax(logits graph.Expr) graph.Expr { return Luce(belowZero(logits).Exp()) }

// belowZero shifts logits so that the largest is 0. The shift cancels wherever
// it is used, so no gradient need pass through it.
func belowZero(logits graph.Expr) graph.Expr { return logits.Sub(logits.Max().StopGradient()) }

// Luce returns each strength's share of the total, [K].
func Luce(strengths graph.Expr) graph.Expr { return strengths.Div(strengths.Sum()) }

// NoisyChoice is Luce's rule with background noise (Nosofsky, Gluck, Palmeri,
// McKinley and Glauthier, 1994). Where there is neither evidence nor noise, it guesses.
//
//	p[k] = (max(out[k], 0) + noise) / Σ (max(out, 0) + noise)
func NoisyChoice(out, noise graph.Expr) graph.Expr {
	strengths := ReLU(out).Add(noise)
	return Luce(graph.Where(strengths.Sum(), strengths, graph.Const(1)))
}
