package archive

import "io"

// Gather visits, in no order, the sound blocks of a set that may be damaged. It
// returns the last seq of which there is any sign.
func (s Set) Gather(visit func(*Block) error) (reach uint64, err error) {
	if seal := s.seal(); seal != nil {
		reach = seal.Seq
	}
	note := func(block *Block) error {
		reach = max(reach, block.End.Seq)
		return visit(block)
	}
	files, err := s.files()
	for i := 0; err == nil && i < len(files); i++ {
		err = withFile(files[i], func(file *io.SectionReader) error { return gatherFile(file, note) })
	}
	return reach, err
}

// gatherFile reads from both ends, so that a bad block costs only its own commits.
func gatherFile(file *io.SectionReader, visit func(*Block) error) error {
	bad, err := scan(file, visit)
	if !isUnsound(err) {
		return err
	}
	for end := file.Size(); end > bad; {
		block, start := blockBefore(file, end)
		if block == nil {
			break
		}
		if err := visit(block); err != nil {
			return err
		}
		end = start
	}
	return nil
}
