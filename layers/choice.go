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

// ContextChoice is the choice rule of the context model (Nosofsky, 1986), [K],
// for distances [J], members [J, K], which is each exemplar's strength in each
// category, and bias [K]. It stays accurate where every similarity underflows.
//
//	p[k] ∝ bias[k] (Σⱼ members[j,k] exp(-distances[j]))^gamma
func ContextChoice(distances, members, bias, gamma graph.Expr) graph.Expr {
	// Each category's sum is taken relative to its nearest member, and the
	// categories relative to the nearest that can be chosen. Both shifts cancel.
	far, distances := graph.Const(1e300), distances.Column()
	nearest := graph.Where(members, distances, far).Min(0).StopGradient()
	sums := graph.Where(members, nearest.Sub(distances), graph.Const(0)).Exp().Mul(members).Sum(0)
	lead := graph.Where(bias, nearest, far).Min().StopGradient().Sub(nearest)
	// Only a category whose bias is 0 can reach the cap.
	return Luce(bias.Mul(sums.Pow(gamma)).Mul(lead.Mul(gamma).Minimum(graph.Const(300)).Exp()))
}
