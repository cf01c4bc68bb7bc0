m.Describe("ALCOVE that learns the exponent of its Minkowski distance.")

c = m.Free("c", 6.5, 1e-4, 20)
phi = m.Free("phi", 2, 1e-4, 20)
lw = m.Free("lw", 0.03, 1e-4, 0.99)
la = m.Free("la", 0.0033, 1e-4, 0.99)
lr = m.Free("lr", 0.1, 1e-4, 0.99)  # learning rate of the exponent

x, target, exemplars = m.Input(), m.Target(), m.Exemplars()
alpha = m.Param("alpha", m.Fill(1 / len(x), len(x)))
w = m.Param("w", m.Fill(0, len(target), len(exemplars)))
r = m.Param("r", 1.5)  # 1 is city-block, 2 is Euclidean

hidden = Minkowski(Gaps(x, exemplars) * m.Present(), alpha, c, r, 1)
out = m.Name("out", w.Dot(hidden))
m.Output(Softmax(phi * out))
m.Loss(HumbleError(out, target))

m.Learn(w, SGD(lw))
m.Learn(alpha, SGD(la), NonNegative())
m.Learn(r, SGD(lr), AtLeast(1), AtMost(4))
