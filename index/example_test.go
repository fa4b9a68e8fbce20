package index_test

import (
	"fmt"

	"github.com/premise/premise/index"
)

func ExampleGraph_Read() {
	g := index.New()
	head := index.NewHead("endpoint")
	head.Pack("The release API is at /v1.", nil)
	head.Since = 1
	g.AddRecords(head)

	read, _ := g.Read("endpoint")
	fmt.Println("visible:", read != nil)
	g.Publish(1)
	read, _ = g.Read("endpoint")
	fmt.Println(read.Content())
	// Output:
	// visible: false
	// The release API is at /v1.
}
