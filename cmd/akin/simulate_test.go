package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// A sheet is a CSV table, header first.
type sheet [][]string

// akinSheet runs the command and returns what it prints.
func akinSheet(t *testing.T, args ...string) sheet {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.Command("akin", args...)
	command.Stderr, command.Env = &stderr, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	text, err := command.Output()
	if err != nil {
		t.Fatalf("akin %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return parseSheet(t, text)
}

func parseSheet(t *testing.T, text []byte) sheet {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func (s sheet) numbers(t *testing.T, name string) []float64 {
	t.Helper()
	at := slices.Index(s[0], name)
	if at < 0 {
		t.Fatalf("no column %s among %v", name, s[0])
	}
	var values []float64
	for _, row := range s[1:] {
		value, err := strconv.ParseFloat(row[at], 64)
		if err != nil {
			t.Fatalf("column %s: %v", name, err)
		}
		values = append(values, value)
	}
	return values
}

// save writes the sheet to a temporary file, and returns its path.
func (s sheet) save(t *testing.T) string {
	t.Helper()
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(s); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "sheet.csv")
	if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func contentsOf(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func decodeFile[T any](t *testing.T, path string) (value T) {
	t.Helper()
	if err := json.Unmarshal(contentsOf(t, path), &value); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return value
}

func expectWithin[T any](t *testing.T, what string, want, got T, tolerance float64) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, tolerance)); diff != "" {
		t.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

type alcoveState struct {
	Alpha []float64
	W     [][]float64
}

func TestCatlearnCases(t *testing.T) {
	folders, _ := filepath.Glob("testdata/cases/*/0*")
	if len(folders) != 11 {
		t.Fatalf("found %d cases; expected 9 of alcove and 2 of gcm", len(folders))
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			model, state := filepath.Base(filepath.Dir(folder)), filepath.Join(t.TempDir(), "state.json")
			got := akinSheet(t, "simulate", model, folder+"/trials.csv", "--exemplars", folder+"/exemplars.csv",
				"--params", folder+"/params.json", "--per-trial", "--state", state)
			want := parseSheet(t, contentsOf(t, folder+"/expected_probs.csv"))
			for _, name := range want[0] {
				expectWithin(t, name, want.numbers(t, name), got.numbers(t, "p_"+name[1:]), 1e-10)
			}
			if states := decodeFile[[]alcoveState](t, state); model == "alcove" {
				expectWithin(t, "final state", decodeFile[alcoveState](t, folder+"/expected_state.json"), states[len(states)-1], 1e-10)
			}
		})
	}
}

type shepardCases struct {
	Types []struct {
		Alpha, Loss []float64
		W1, W2      json.RawMessage
	}
}

func TestBatchALCOVE(t *testing.T) {
	t.Parallel()
	state := filepath.Join(t.TempDir(), "state.json")
	losses := akinSheet(t, "simulate", "alcove", "shepard", "--preset", "batch", "--learners", "1", "--state", state).numbers(t, "loss")
	states := decodeFile[[]alcoveState](t, state)
	for i, want := range decodeFile[shepardCases](t, "testdata/cases/batch-alcove.json").Types {
		expectWithin(t, fmt.Sprint("attention of type ", i+1), want.Alpha, states[i].Alpha, 1e-10)
		expectWithin(t, fmt.Sprint("losses of type ", i+1), want.Loss, losses[i*50:][:50], 1e-10)
	}
}

func TestReLUMLP(t *testing.T) {
	t.Parallel()
	for i, want := range decodeFile[shepardCases](t, "testdata/cases/relu-mlp.json").Types {
		got := akinSheet(t, "simulate", "mlp", "shepard", "--learners", "1", "--blocks", "400", "--set", "w1="+string(want.W1), "--set", "w2="+string(want.W2))
		expectWithin(t, fmt.Sprint("losses of type ", i+1), want.Loss, got.numbers(t, "loss")[i*400:][:400], 1e-10)
	}
}

// People, and ALCOVE, find type II easier than III and IV. The MLP finds it harder.
func TestMLPDiffersFromALCOVE(t *testing.T) {
	t.Parallel()
	for model, sign := range map[string]float64{"alcove": -1, "mlp": 1} {
		errors := akinSheet(t, "simulate", model, "shepard", "--by", "condition").numbers(t, "error")
		if sign*(errors[1]-errors[2]) <= 0 || sign*(errors[1]-errors[3]) <= 0 {
			t.Errorf("%s has the errors %v", model, errors)
		}
	}
}

// humanData returns the folder of published data, which the project may not hold.
func humanData(t *testing.T) string {
	t.Helper()
	const folder = "../../../shared/human/"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("catlearn's data sets are not in ../shared/human beside the checkout")
	}
	return folder
}

// nosof94Trials writes the trial list of catlearn's replication: 6 types by 100 orders of 256 trials.
func nosof94Trials(t *testing.T) string {
	t.Helper()
	design := parseSheet(t, contentsOf(t, humanData(t)+"nosof94-design.csv"))
	orders := parseSheet(t, contentsOf(t, humanData(t)+"nosof94-orders.csv"))
	list := sheet{append([]string{"participant", "block"}, design[0][:6]...)}
	for condition := range 6 {
		for participant, order := range orders {
			for trial, text := range order {
				stimulus, _ := strconv.Atoi(text)
				list = append(list, append([]string{strconv.Itoa(participant + 1), strconv.Itoa(trial/16 + 1)}, design[condition*8+stimulus][:6]...))
			}
		}
	}
	return list.save(t)
}

var nosofsky94 = []string{"--preset", "nosofsky94", "--set", "step=catlearn", "--set", "alpha=0.33"}

func TestCatlearnCurves(t *testing.T) {
	t.Parallel()
	trials := nosof94Trials(t)
	people := parseSheet(t, contentsOf(t, humanData(t)+"nosof94.csv")).numbers(t, "error")
	for name, c := range map[string]struct {
		flags []string
		sse   float64
	}{
		"softmax": {[]string{"--set", "c=5.8219", "--set", "phi=1.9539", "--set", "la=0.9856", "--set", "lw=0.0754"}, 0.142192731},
		"noise":   {nosofsky94, 0.062188504},
	} {
		got := akinSheet(t, append([]string{"simulate", "alcove", trials}, c.flags...)...).numbers(t, "error")
		expectWithin(t, name, parseSheet(t, contentsOf(t, humanData(t)+"nosof94-catlearn-"+name+".csv")).numbers(t, "error"), got, 1e-10)
		sse := 0.0
		for i := range got {
			sse += math.Pow(got[i]-people[i], 2)
		}
		expectWithin(t, name+" SSE", c.sse, sse, 1e-9)
	}
}
