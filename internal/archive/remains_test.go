package archive

import (
	"bytes"
	"io"
	"slices"
	"testing"
)

// FuzzGatherFile checks that damage in the middle of a file costs neither of the blocks around it.
func FuzzGatherFile(f *testing.F) {
	var blocks [3][]byte
	for i := range blocks {
		block := sampleBlock()
		block.After = uint64(i)
		blocks[i], _ = block.encode(testKey)
	}
	f.Add(blocks[1])
	f.Add(blocks[1][1:])
	f.Add(blocks[1][:len(blocks[1])-lengthSize]) // the next block's length passes for its own
	f.Add([]byte{0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, middle []byte) {
		file := slices.Concat(blocks[0], middle, blocks[2])
		var found []uint64
		err := gatherFile(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), func(block *Block) error {
			found = append(found, block.After)
			return nil
		})
		if err != nil || !slices.Contains(found, 0) || !slices.Contains(found, 2) {
			t.Fatalf("found the blocks after %v: %v", found, err)
		}
	})
}
