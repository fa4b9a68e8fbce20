package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"github.com/premise/premise"
)

const (
	maxConnections = 4096
	maxHeaderBytes = 32 << 10
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	shutdownGrace  = 3 * time.Second
)

// Listener is an address on which it is safe to take tokens.
type Listener struct {
	// Logger gets what no reply can tell, such as a failed handshake. nil is silent.
	Logger *slog.Logger

	tcp net.Listener
	tls *tls.Config
}

// Listen binds HOST:PORT. With no host, as in "7070" or ":7070", that is the
// loopback interface. Any other needs TLS, since tokens would cross a network.
func Listen(address string, secure *tls.Config) (*Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	var resolved *net.TCPAddr
	if err == nil {
		resolved, err = net.ResolveTCPAddr("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	}
	switch {
	case err != nil || port == "":
		return nil, refuse(premise.ErrInvalid, "cannot listen on %q: %v; give PORT or HOST:PORT", address, cmp.Or(err, errors.New("no port")))
	case secure == nil && !resolved.IP.IsLoopback():
		return nil, refuse(premise.ErrInvalid, "%s is not a loopback address, so it needs TLS; give a certificate and its key, or listen on localhost", address)
	}
	tcp, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, premise.AsError(err)
	}
	return &Listener{tcp: netutil.LimitListener(tcp, maxConnections), tls: secure}, nil
}

// URL is where the listener is reached, without a slash at the end.
func (l *Listener) URL() string {
	if l.tls != nil {
		return "https://" + l.tcp.Addr().String()
	}
	return "http://" + l.tcp.Addr().String()
}

// Close gives the address up. [Listener.Serve] does so by itself.
func (l *Listener) Close() error { return l.tcp.Close() }

// Serve answers requests until ctx ends, gives those under way a few seconds
// to finish, and returns nil.
func (l *Listener) Serve(ctx context.Context, handler http.Handler) error {
	requests, cancelRequests := context.WithCancel(context.WithValue(context.WithoutCancel(ctx), servingKey{}, ctx))
	defer cancelRequests()
	server := &http.Server{
		Handler: handler, TLSConfig: l.tls, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: patience, IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return requests },
		ErrorLog:    slog.NewLogLogger(cmp.Or(l.Logger, slog.New(slog.DiscardHandler)).Handler(), slog.LevelWarn),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() {
		if l.tls != nil {
			failed <- server.ServeTLS(l.tcp, "", "")
		} else {
			failed <- server.Serve(l.tcp)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, stop := context.WithTimeout(requests, shutdownGrace)
	defer stop()
	_ = server.Shutdown(grace) // Close cuts off whatever outlasts the grace
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
