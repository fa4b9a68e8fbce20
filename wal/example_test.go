package wal_test

import (
	"fmt"
	"os"

	"github.com/premise/premise/wal"
)

func Example() {
	dir, err := os.MkdirTemp("", "wal")
	check(err)
	defer os.RemoveAll(dir)
	replay := func(position wal.Position, record []byte) error {
		fmt.Println(position, string(record))
		return nil
	}

	log, err := wal.Open(dir, true, 0, wal.Options{}, replay)
	check(err)
	log.Append([]byte("first"))
	check(log.Wait(log.Append([]byte("second")))) // one fsync for both
	check(log.Close())

	log, err = wal.Open(dir, false, 0, wal.Options{}, replay)
	check(err)
	check(log.Close())
	// Output:
	// 1 first
	// 2 second
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
