package main

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/premise/premise/internal/wire"
	"github.com/premise/premise/serve"
)

func init() { register(groupRecords, batchCommand) }

func batchCommand(a *app) *cobra.Command {
	var request serve.BatchRequest
	cmd := &cobra.Command{
		Use:   "batch FILE",
		Short: "Run several writes as one: all or none",
		Long: "Run the writes in FILE (- for standard input) as one: all or none. It holds JSON Lines, or a\n" +
			`JSON array, of objects such as {"op": "put", "args": {"content": "..."}}.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			data, err := readInput(args[0])
			if err != nil {
				return err
			}
			if request.Ops, err = parseBatch(data); err != nil {
				return err
			}
			return run(cmd.Context(), a, serve.Batch, request, func(reply serve.BatchReply) {
				a.showChange("Ran", plural(len(reply.Results), "operation"))(reply.Change)
			})
		},
	}
	guardFlags(cmd, &request.Confirm, &request.DryRun)
	return cmd
}

// parseBatch reads a JSON array of operations, or one on each line.
func parseBatch(data []byte) ([]serve.BatchOp, error) {
	if jsontext.Value(data).Kind() == jsontext.KindBeginArray {
		var file struct {
			Ops []serve.BatchOp `json:"ops"`
		}
		err := wire.Unmarshal(fmt.Appendf(nil, `{"ops":%s}`, data), &file)
		return file.Ops, err
	}
	ops := []serve.BatchOp{}
	err := eachLine(data, func(line []byte) error {
		ops = append(ops, serve.BatchOp{})
		return wire.Unmarshal(line, &ops[len(ops)-1])
	})
	return ops, err
}
