// Package serve makes a store usable from other processes and languages.
//
// Its centre is one table of operations. Each has a name, a typed request and
// reply, and a description, and each adapter (the socket, the command line,
// MCP, HTTP) works from that table, so an operation is written only once.
//
// [Attach] gives a store that a program has opened its local socket, which
// speaks the Redis protocol. [Run] opens a store and serves it until told to stop.
//
// Each operation is a variable, such as [Put] or [Get], to pass to package
// client's Do with its request, such as a [PutRequest].
//
// An adapter of your own needs only [Find] or [Operations], [Operation.Call],
// and [ErrorJSON] for what that refuses. [Operation.RequestSchema] and
// [Operation.ReplySchema] describe the JSON.
package serve
