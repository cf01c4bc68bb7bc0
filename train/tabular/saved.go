package tabular

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.org/akin/graph"
	"example.org/akin/internal/outfile"
)

// format is the version of the files that are written. Every version up to it can be read.
const format = 1

// MaxSavedBytes limits the size of a saved model.
const MaxSavedBytes = 512 << 20

// An envelope is a saved file. Its checksum is the SHA-256 of the model without white space.
type envelope struct {
	Format   int             `json:"format"`
	Checksum string          `json:"checksum"`
	Model    json.RawMessage `json:"model"`
}

// saved is a model's content. Predictions need only its parts; the rest is a record.
type saved struct {
	Name     string         `json:"name"`
	Preset   string         `json:"preset,omitempty"`
	Settings graph.Settings `json:"settings,omitempty"`
	Source   string         `json:"source,omitempty"`
	Parts    []*part        `json:"parts"`
}

func checksum(compact []byte) string { return fmt.Sprintf("%x", sha256.Sum256(compact)) }

// Save writes the model as JSON. It replaces the file whole or not at all.
func (m *Model) Save(path string) error { return outfile.Write(path, m.Write) }

// Write writes the model as JSON.
func (m *Model) Write(w io.Writer) error {
	content, err := json.Marshal(m.saved)
	if err != nil {
		return err
	}
	if len(content) > MaxSavedBytes-1000 {
		return fmt.Errorf("the model takes %d bytes, more than the limit of %d", len(content), MaxSavedBytes)
	}
	return json.NewEncoder(w).Encode(envelope{format, checksum(content), content})
}

// Load reads a model that [Model.Save] wrote.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxSavedBytes {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	m, err := ReadModel(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

var (
	errTooLarge = fmt.Errorf("a saved model has at most %d bytes", MaxSavedBytes)
	errNoModel  = errors.New("this is not a model saved by akin train --out")
)

// ReadModel reads a model that [Model.Write] wrote.
func ReadModel(r io.Reader) (*Model, error) {
	limited := &io.LimitedReader{R: r, N: MaxSavedBytes + 1}
	decoder := json.NewDecoder(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	var file envelope
	err := decoder.Decode(&file)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	syntax, garbled := errors.AsType[*json.SyntaxError](err)
	switch {
	case limited.N == 0:
		return nil, errTooLarge
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the file is empty or truncated; copy it again, or train again")
	case garbled:
		return nil, fmt.Errorf("%w, or it is damaged: %v at byte %d", errNoModel, syntax, syntax.Offset)
	case err != nil && !mistyped:
		return nil, err
	case file.Format > format:
		return nil, fmt.Errorf("the model is in format %d, from a newer akin; this one reads up to format %d", file.Format, format)
	case mistyped || file.Format < 1 || file.Model == nil:
		return nil, errNoModel
	}
	var compact bytes.Buffer
	if _, rest := decoder.Token(); rest != io.EOF || json.Compact(&compact, file.Model) != nil || checksum(compact.Bytes()) != file.Checksum {
		return nil, errors.New("the model does not match its checksum, so it was edited or damaged after it was saved; train again")
	}
	m := &Model{}
	if err = json.Unmarshal(compact.Bytes(), &m.saved); err == nil {
		err = m.saved.check()
	}
	if err != nil {
		return nil, fmt.Errorf("the model is damaged: %w", err)
	}
	return m, nil
}

func (s saved) check() error {
	if len(s.Parts) == 0 || slices.Contains(s.Parts, nil) {
		return errors.New("it has no network")
	}
	for _, p := range s.Parts {
		if len(p.Features) == 0 || len(p.Targets) == 0 || totalWidth(p.Features) > MaxInputs {
			return fmt.Errorf("a network needs a target and 1 to %d inputs", MaxInputs)
		}
		for _, c := range slices.Concat(p.Features, p.Targets) {
			if c.Levels == nil && c.Scale <= 0 || c.Levels != nil && (len(c.Levels) == 0 || len(c.Levels) > MaxClasses || c.Flagged) {
				return fmt.Errorf("the column %.60q has neither levels nor a scale", c.Name)
			}
		}
		if slices.ContainsFunc(p.Targets, func(c coding) bool { return c.Flagged || c.Levels != nil && len(p.Targets) > 1 }) {
			return errors.New("a network has either one target of classes, or plain numeric ones")
		}
		if _, _, err := p.Answer.nodes(totalWidth(p.Features), totalWidth(p.Targets)); err != nil {
			return err
		}
	}
	return nil
}
