package fit_test

import (
	"context"
	"fmt"
	"log"

	"example.org/akin/graph"
	"example.org/akin/layers/models"
	"example.org/akin/train"
	"example.org/akin/train/fit"
	"example.org/akin/train/study"
)

// Learning curves that ALCOVE made give back the values that made them.
// People's curves would come from study.Options.Observed.
func Example() {
	ctx := context.Background()
	shepard, err := study.Open(ctx, "shepard", study.Options{Learners: 4, Blocks: 16})
	if err != nil {
		log.Fatal(err)
	}
	truth, err := study.New(ctx, models.ALCOVE, shepard, study.Config{Settings: graph.Settings{"c": graph.Number(4), "lw": graph.Number(0.1)}})
	if err != nil {
		log.Fatal(err)
	}
	if shepard.Observed, err = truth.Summarize(ctx, []string{study.Condition, study.Block}, train.Error); err != nil {
		log.Fatal(err)
	}

	sim, err := study.New(ctx, models.ALCOVE, shepard, study.Config{})
	if err != nil {
		log.Fatal(err)
	}
	problem, err := fit.New(sim, fit.Options{Free: []string{"c", "lw"}})
	if err != nil {
		log.Fatal(err)
	}
	results, err := problem.Fit(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range results[0].Estimates {
		fmt.Printf("%s = %.3f\n", e.Name, e.Value)
	}
	// Output:
	// c = 4.000
	// lw = 0.100
}
