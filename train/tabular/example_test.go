package tabular_test

import (
	"context"
	"fmt"
	"log"

	"example.org/akin/train/rbf"
	"example.org/akin/train/tabular"
)

func Example() {
	ctx := context.Background()
	flowers, err := tabular.ReadFile(ctx, "../../examples/data/iris.train.csv", tabular.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := tabular.Train(ctx, rbf.Method(), flowers, tabular.Options{})
	if err != nil {
		log.Fatal(err)
	}
	unseen, err := tabular.ReadFile(ctx, "../../examples/data/iris.test.csv", tabular.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	predictions, err := model.Predict(ctx, unseen, tabular.PredictOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(predictions[0].Target, predictions[0].Class(0))
	// Output: species setosa
}
