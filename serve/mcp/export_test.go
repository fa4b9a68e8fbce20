package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/premise/premise/serve/client"
)

const MaxPins = maxPins

// ServeWithPins is Serve with room for only so many pins.
func ServeWithPins(ctx context.Context, store client.Client, transport sdk.Transport, pins int) error {
	return newAdapter(store, pins).serve(ctx, transport)
}
