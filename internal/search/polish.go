package search

import "context"

func (s *searcher) polish(ctx context.Context, best walker) (walker, error) { return best, nil }
