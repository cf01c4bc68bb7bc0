m.Describe("ALCOVE whose weights decay towards 0 on every trial.")

c = m.Free("c", 6.5, 1e-4, 20)
phi = m.Free("phi", 2, 1e-4, 20)
lw = m.Free("lw", 0.03, 1e-4, 0.99)
la = m.Free("la", 0.0033, 1e-4, 0.99)
decay = m.Free("decay", 0.005, 0, 0.5)  # share of each weight that a trial removes

x, target, exemplars = m.Input(), m.Target(), m.Exemplars()
alpha = m.Param("alpha", m.Fill(1 / len(x), len(x)))
w = m.Param("w", m.Fill(0, len(target), len(exemplars)))

hidden = Minkowski(Gaps(x, exemplars) * m.Present(), alpha, c, 1, 1)
out = m.Name("out", w.Dot(hidden))
m.Output(Softmax(phi * out))
m.Loss(HumbleError(out, target))

# A rule turns a parameter and its gradient into the step that is added to it.
m.Learn(w, Rule("sgd with decay", lambda w, gradient: -lw * gradient - decay * w))
m.Learn(alpha, SGD(la), NonNegative())
