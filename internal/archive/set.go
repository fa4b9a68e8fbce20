package archive

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/premise/premise/internal/checkpoint"
)

// Set is the folder of one engine's files.
type Set string

const (
	extension  = ".archive"
	hourLayout = "2006-01-02T15"
)

// SetOf returns where in an archive an engine writes. A restored engine has a
// new key, so it never writes over the files that it was restored from.
func SetOf(folder, origin string, key ed25519.PublicKey) Set {
	return Set(filepath.Join(folder, fmt.Sprintf("%s.%x", origin, []byte(key[:8]))))
}

// Origin returns the engine that the set's name says it is of.
func (s Set) Origin() string {
	origin, _, _ := strings.Cut(filepath.Base(string(s)), ".")
	return origin
}

func (s Set) fileAt(nanos int64) string {
	return filepath.Join(string(s), time.Unix(0, nanos).UTC().Format(hourLayout)+extension)
}

// files lists the set's files, oldest first.
func (s Set) files() ([]string, error) {
	entries, err := os.ReadDir(string(s))
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), extension) && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(string(s), entry.Name()))
		}
	}
	return paths, err
}

// Sets lists the sets in a folder, or the folder itself if it is one.
func Sets(folder string) ([]Set, error) {
	if files, err := Set(folder).files(); err != nil || len(files) > 0 {
		return []Set{Set(folder)}, err
	}
	entries, err := os.ReadDir(folder)
	var sets []Set
	for _, entry := range entries {
		set := Set(filepath.Join(folder, entry.Name()))
		if !entry.IsDir() || !strings.Contains(entry.Name(), ".") || !checkpoint.ValidOrigin(set.Origin()) {
			continue
		}
		if files, err := set.files(); err != nil {
			return nil, err
		} else if len(files) > 0 {
			sets = append(sets, set)
		}
	}
	return sets, err
}

func withFile(path string, use func(*io.SectionReader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return use(io.NewSectionReader(file, 0, info.Size()))
}

// scan visits a file's blocks up to the first that is not sound, and returns
// the offset at which it stopped.
func scan(file *io.SectionReader, visit func(*Block) error) (offset int64, err error) {
	for offset < file.Size() {
		block, next, err := readBlock(file, offset)
		if err == nil {
			err = visit(block)
		}
		if err != nil {
			return offset, err
		}
		offset = next
	}
	return offset, nil
}

// blockBefore returns the sound block that ends at an offset, or nil, and where it starts.
func blockBefore(file *io.SectionReader, end int64) (*Block, int64) {
	length, _ := lengthAt(file, end-lengthSize)
	start := end - length - 2*lengthSize
	if block, next, _ := readBlock(file, start); next == end {
		return block, start
	}
	return nil, end
}

// finalBlock returns the block that a file ends with, or nil if it ends badly.
func finalBlock(file *io.SectionReader) *Block {
	block, _ := blockBefore(file, file.Size())
	return block
}

func isUnsound(err error) bool {
	_, bad := errors.AsType[badBlock](err)
	return bad || errors.Is(err, errTorn)
}

// tail is where the sound blocks of a set end.
type tail struct {
	// last is nil if there is none.
	last *Block
	// path and offset are where a next block would go, if its hour is the same.
	path   string
	offset int64
}

func (s Set) tail() (t tail, err error) {
	files, err := s.files()
	for i := len(files) - 1; err == nil && t.last == nil && i >= 0; i-- {
		t.path = files[i]
		err = withFile(t.path, func(file *io.SectionReader) (err error) {
			if t.last, t.offset = finalBlock(file), file.Size(); t.last != nil {
				return nil
			}
			t.offset, err = scan(file, func(block *Block) error {
				t.last = block
				return nil
			})
			if isUnsound(err) {
				return nil
			}
			return err
		})
	}
	return t, err
}

// Last returns the set's last sound block, or nil.
func (s Set) Last() (*Block, error) {
	t, err := s.tail()
	return t.last, err
}

// each visits the blocks in order, from the file that holds a time on. It
// passes over a last block that is cut short, as a crash or a writer at work
// leaves it. Any other fault in the files is an [*Error].
func (s Set) each(since int64, visit func(*Block) error) error {
	files, err := s.files()
	for i := 0; err == nil && i < len(files); i++ {
		if files[i] < s.fileAt(since) {
			continue
		}
		err = withFile(files[i], func(file *io.SectionReader) error {
			_, err := scan(file, visit)
			if errors.Is(err, errTorn) && i == len(files)-1 && finalBlock(file) == nil {
				return nil
			}
			return err
		})
		if isUnsound(err) {
			err = &Error{files[i], err}
		}
	}
	return err
}
