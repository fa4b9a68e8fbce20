package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/web"
)

func init() { serveOptions = append(serveOptions, httpOption) }

func httpOption(_ *app, cmd *cobra.Command) func(*serve.Config) error {
	var address, certFile, keyFile string
	cmd.Flags().StringVar(&address, "http", "", "also serve HTTP, to holders of tokens, at `ADDR`: PORT (on loopback) or HOST:PORT")
	cmd.Flags().StringVar(&certFile, "tls-cert", "", "PEM `file` with the certificate chain for --http; needed off loopback")
	cmd.Flags().StringVar(&keyFile, "tls-key", "", "PEM `file` with its private key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return func(config *serve.Config) error {
		switch {
		case address == "" && certFile != "":
			return usagef("--tls-cert is for HTTP; give --http too")
		case address == "":
			return nil
		}
		var secure *tls.Config
		if certFile != "" {
			certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
			if err != nil {
				return fmt.Errorf("--tls-cert and --tls-key: %w", err)
			}
			secure = &tls.Config{Certificates: []tls.Certificate{certificate}}
		}
		// Listening first finds a bad address before a running server is displaced.
		listener, err := web.Listen(address, secure)
		if err != nil {
			return err
		}
		listener.Logger = logger(slog.LevelInfo)
		config.Services = append(config.Services, func(ctx context.Context, store *premise.Store) error {
			warn("Serving HTTP on %s", listener.URL())
			return listener.Serve(ctx, web.Handler(store))
		})
		return nil
	}
}
