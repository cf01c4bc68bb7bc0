m.Describe("Exemplar model with learned attention (Kruschke, 1992).")

# Free parameters: name, default, and the bounds that a fit searches.
c = m.Free("c", 6.5, 1e-4, 20)        # specificity
phi = m.Free("phi", 2, 1e-4, 20)      # decisiveness
lw = m.Free("lw", 0.03, 1e-4, 0.99)   # learning rate of the weights
la = m.Free("la", 0.0033, 1e-4, 0.99) # learning rate of attention

# One trial's stimulus [D] and category [K], and the stored exemplars [J, D].
x, target, exemplars = m.Input(), m.Target(), m.Exemplars()

alpha = m.Param("alpha", m.Fill(1 / len(x), len(x)))
w = m.Param("w", m.Fill(0, len(target), len(exemplars)))

gaps = (exemplars - x).Abs() * m.Present()  # a missing feature adds no distance
hidden = m.Name("hidden", (-c * gaps.Dot(alpha)).Exp())
out = m.Name("out", w.Dot(hidden))

m.Output(Softmax(phi * out))
m.Loss(HumbleError(out, target))
m.Learn(w, SGD(lw))
m.Learn(alpha, SGD(la), NonNegative())
