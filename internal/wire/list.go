package wire

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxItems is the length of the longest list that any request may have. It is
// checked while decoding, since an item takes many times its bytes in memory.
const MaxItems = 10_000

// ErrTooManyItems is the cause of a failure to decode a list that is too long.
var ErrTooManyItems = fmt.Errorf("it has more than %d items; give fewer", MaxItems)

// List is an array of at most [MaxItems]. It is nil when absent or null.
type List[T any] []T

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (l *List[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != jsontext.KindBeginArray {
		return json.UnmarshalDecode(dec, (*[]T)(l))
	}
	_, err := dec.ReadToken()
	for *l = (List[T]{}); err == nil && dec.PeekKind() != jsontext.KindEndArray; {
		if len(*l) == MaxItems {
			return atList(dec)
		}
		var item T
		err = json.UnmarshalDecode(dec, &item)
		*l = append(*l, item)
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}

// atList blames the list of which an item was read last for being too long.
func atList(dec *jsontext.Decoder) error {
	return &json.SemanticError{JSONPointer: dec.StackPointer().Parent(), ByteOffset: dec.InputOffset(), Err: ErrTooManyItems}
}
