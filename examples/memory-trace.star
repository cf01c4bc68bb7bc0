m.Describe("ALCOVE whose exemplars fade from memory until they are seen again.")

c = m.Free("c", 6.5, 1e-4, 20)
phi = m.Free("phi", 2, 1e-4, 20)
lw = m.Free("lw", 0.03, 1e-4, 0.99)
la = m.Free("la", 0.0033, 1e-4, 0.99)
retention = m.Free("retention", 0.95, 0, 1)  # share of a trace that outlasts a trial

x, target, exemplars = m.Input(), m.Target(), m.Exemplars()
alpha = m.Param("alpha", m.Fill(1 / len(x), len(x)))
w = m.Param("w", m.Fill(0, len(target), len(exemplars)))
trace = m.State("trace", m.Fill(0, len(exemplars)))

similarity = Minkowski(Gaps(x, exemplars) * m.Present(), alpha, c, 1, 1)
# A stimulus refreshes each trace in proportion to its similarity.
m.Update(trace, retention * (trace + (1 - trace) * similarity))

hidden = trace * similarity
out = m.Name("out", w.Dot(hidden))
m.Output(Softmax(phi * out))
m.Loss(HumbleError(out, target))

m.Learn(w, SGD(lw))
m.Learn(alpha, SGD(la), NonNegative())
