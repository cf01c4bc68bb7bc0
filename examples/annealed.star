m.Describe("ALCOVE whose learning rates fall with practice.")

c = m.Free("c", 6.5, 1e-4, 20)
phi = m.Free("phi", 2, 1e-4, 20)
lw = m.Free("lw", 0.03, 1e-4, 0.99)
la = m.Free("la", 0.0033, 1e-4, 0.99)
rho = m.Free("rho", 0.01, 0, 1)  # the rates halve within the first 1/rho trials

x, target, exemplars = m.Input(), m.Target(), m.Exemplars()
alpha = m.Param("alpha", m.Fill(1 / len(x), len(x)))
w = m.Param("w", m.Fill(0, len(target), len(exemplars)))
seen = m.State("seen", 0)
m.Update(seen, seen + 1)

hidden = Minkowski(Gaps(x, exemplars) * m.Present(), alpha, c, 1, 1)
out = m.Name("out", w.Dot(hidden))
m.Output(Softmax(phi * out))
m.Loss(HumbleError(out, target))

m.Learn(w, SGD(lw / (1 + rho * seen)))
m.Learn(alpha, SGD(la / (1 + rho * seen)), NonNegative())
