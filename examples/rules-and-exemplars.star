m.Describe("A rule on each feature competes with an exemplar network; a learned gate mixes them.")

c = m.Free("c", 6.5, 1e-4, 20)
phi = m.Free("phi", 2, 1e-4, 20)
lw = m.Free("lw", 0.03, 1e-4, 0.99)  # learning rate of the exemplars' weights
lr = m.Free("lr", 0.1, 1e-4, 0.99)   # of the rules
lg = m.Free("lg", 0.5, 1e-4, 5)      # of the gate

x, target, exemplars = m.Input(), m.Target(), m.Exemplars()
w = m.Param("w", m.Fill(0, len(target), len(exemplars)))
rules = m.Param("rules", m.Fill(0, len(target), len(x)))
gate = m.Param("gate", m.Fill(0, len(exemplars)))

hidden = Minkowski(Gaps(x, exemplars) * m.Present(), 1 / len(x), c, 1, 1)
side = Tanh(5 * (x - exemplars.Mean(0))) * m.Present()  # of the middle of each feature
experts = [rules.Dot(side), w.Dot(hidden)]
trust = m.Name("trust", Sigmoid(gate.Dot(hidden)))  # in the exemplars
shares = Stack(1 - trust, trust)

m.Output(shares.Dot([Softmax(phi * out) for out in experts]))
# The mixture's loss: whichever expert did better takes more of the credit.
m.Loss(-shares.Dot([(-HumbleError(out, target)).Exp() for out in experts]).Log())

m.Learn(w, SGD(lw))
m.Learn(rules, SGD(lr))
m.Learn(gate, SGD(lg))
