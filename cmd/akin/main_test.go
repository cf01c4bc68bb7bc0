package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// otherBuild names a variable that may hold a command to test in place of this
// build, such as one for another processor under an emulator.
const otherBuild = "AKIN_TEST_COMMAND"

func TestMain(m *testing.M) {
	run := main
	if command := strings.Fields(os.Getenv(otherBuild)); len(command) > 0 {
		run = func() { panic(syscall.Exec(command[0], append(command, os.Args[1:]...), os.Environ())) }
	}
	testscript.Main(m, map[string]func(){"akin": run})
}

// TestScripts runs the sessions in testdata/script. $ROOT is the checkout.
func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv(otherBuild, os.Getenv(otherBuild))
			// Without this a race-enabled program sleeps for a second as it exits.
			env.Setenv("GORACE", os.Getenv("GORACE")+" atexit_sleep_ms=0")
			return nil
		},
	})
}
