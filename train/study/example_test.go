package study_test

import (
	"context"
	"fmt"
	"log"

	"example.org/akin/layers/models"
	"example.org/akin/train"
	"example.org/akin/train/study"
)

// ALCOVE finds Shepard's type I the easiest, and type VI the hardest.
func Example() {
	ctx := context.Background()
	shepard, err := study.Open(ctx, "shepard", study.Options{Learners: 100})
	if err != nil {
		log.Fatal(err)
	}
	sim, err := study.New(ctx, models.ALCOVE, shepard, study.Config{})
	if err != nil {
		log.Fatal(err)
	}
	means, err := sim.Summarize(ctx, []string{study.Condition}, train.Error)
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range means.Rows {
		fmt.Printf("type %s: %.2f\n", row.Key[0], row.Values[0])
	}
	// Output:
	// type 1: 0.10
	// type 2: 0.14
	// type 3: 0.17
	// type 4: 0.17
	// type 5: 0.19
	// type 6: 0.22
}
