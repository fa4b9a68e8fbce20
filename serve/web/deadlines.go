package web

import (
	"io"
	"net/http"
	"time"
)

// patience is how long a client may take to send a request, or may stall in
// the middle of a stream or a reply.
const patience = time.Minute

// timedWriter renews the deadline at each write, so a reply may be long in
// coming, or endless, but not go unread. A host's writer may have no deadlines.
type timedWriter struct{ http.ResponseWriter }

func (w timedWriter) Write(data []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(patience))
	return w.ResponseWriter.Write(data)
}

func (w timedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// timedReader is the same for an upload of any length.
type timedReader struct {
	body    io.Reader
	control *http.ResponseController
}

func (r timedReader) Read(into []byte) (int, error) {
	_ = r.control.SetReadDeadline(time.Now().Add(patience))
	n, err := r.body.Read(into)
	if err == io.EOF { // a deadline that passed from here on would cancel the operation
		_ = r.control.SetReadDeadline(time.Time{})
	}
	return n, err
}
