m.Describe("ALCOVE that shifts attention in several quick steps before it learns.")

c = m.Free("c", 6.5, 1e-4, 20)
phi = m.Free("phi", 2, 1e-4, 20)
lw = m.Free("lw", 0.03, 1e-4, 0.99)
la = m.Free("la", 0.1, 1e-4, 0.99)  # share of the shift that is kept
shift = m.Free("shift", 0.05, 1e-4, 2)  # size of each quick step

x, target, exemplars = m.Input(), m.Target(), m.Exemplars()
alpha = m.Param("alpha", m.Fill(1 / len(x), len(x)))
w = m.Param("w", m.Fill(0, len(target), len(exemplars)))
gaps = Gaps(x, exemplars) * m.Present()

def respond(attention):
    return w.Dot(Minkowski(gaps, attention, c, 1, 1))

out = m.Name("out", respond(alpha))
m.Output(Softmax(phi * out))
loss = HumbleError(out, target)
m.Loss(loss)

# After feedback, attention descends the error within the trial.
shifted = alpha
for step in range(m.Count("steps", 3)):
    shifted = ReLU(shifted - shift * m.Gradient(loss, shifted))
    shifted = m.Name("shifted%d" % (step + 1), shifted.StopGradient())
    loss = HumbleError(respond(shifted), target)

m.LearnBy(w, m.Gradient(loss, w), SGD(lw))  # with attention where it ended up
m.Update(alpha, alpha + la * (shifted - alpha).BatchMean())
