package closure_test

import (
	"fmt"

	"github.com/premise/premise/closure"
	"github.com/premise/premise/internal/graphtest"
)

func ExampleResolver() {
	g := graphtest.New()
	endpoint := g.Put("endpoint")
	g.Put("rollback", g.Put("deploy", endpoint))
	resolver := closure.New(g.Graph, g.Visible())
	fmt.Println("valid:", resolver.Resolve(g.Read("rollback")) == closure.Valid)

	g.Mark(endpoint, endpoint) // and no cascade
	resolver.Killed(endpoint, g.Visible())
	fmt.Println("valid:", resolver.Resolve(g.Read("rollback")) == closure.Valid)
	// Output:
	// valid: true
	// valid: false
}
