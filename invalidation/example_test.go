package invalidation_test

import (
	"fmt"

	"github.com/premise/premise/internal/graphtest"
	"github.com/premise/premise/invalidation"
)

func ExampleImpact() {
	g := graphtest.New()
	endpoint, style := g.Put("endpoint"), g.Put("style")
	g.Put("rollback", g.Put("deploy", endpoint))
	g.Put("announce", style)

	for _, num := range invalidation.Impact(g.Graph, endpoint) {
		fmt.Println(g.HeadOf(num).ID())
	}
	// Output:
	// deploy
	// rollback
}
