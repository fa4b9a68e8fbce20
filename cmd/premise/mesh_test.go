package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
)

// secrets makes what a broker and its clients authenticate with.
type secrets struct{ *testing.T }

func (s secrets) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s secrets) file(content []byte) string {
	path := filepath.Join(s.TempDir(), "file")
	s.check(os.WriteFile(path, content, 0o600))
	return path
}

// certificate is for loopback, and is its own authority.
func (s secrets) certificate() (certFile, keyFile string) {
	public, private, err := ed25519.GenerateKey(nil)
	s.check(err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	s.check(err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	s.check(err)
	return s.file(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})), s.file(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}

func (s secrets) nkey(role nkeys.PrefixByte) (pair nkeys.KeyPair, public string, seed []byte) {
	pair, err := nkeys.CreatePair(role)
	s.check(err)
	public, err = pair.PublicKey()
	s.check(err)
	seed, err = pair.Seed()
	s.check(err)
	return pair, public, seed
}

// operator returns the configuration of a broker that takes JWTs, and a user's file.
func (s secrets) operator() (config, credsFile string) {
	sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		s.check(err)
		return token
	}
	operator, operatorID, _ := s.nkey(nkeys.PrefixByteOperator)
	_, systemID, _ := s.nkey(nkeys.PrefixByteAccount)
	account, accountID, _ := s.nkey(nkeys.PrefixByteAccount)
	_, userID, seed := s.nkey(nkeys.PrefixByteUser)
	withStreams := jwt.NewAccountClaims(accountID)
	withStreams.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}
	creds, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), seed)
	s.check(err)
	return fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: { %[2]s: %q, %s: %q }",
		sign(jwt.NewOperatorClaims(operatorID), operator), systemID, sign(jwt.NewAccountClaims(systemID), operator), accountID, sign(withStreams, operator),
	), s.file(creds)
}

func (s secrets) broker(config string) (url string) {
	options, err := server.ProcessConfigFile(s.file(fmt.Appendf(nil, "listen: \"127.0.0.1:-1\"\njetstream { store_dir: %q }\n%s\n", s.TempDir(), config)))
	s.check(err)
	options.NoSigs = true
	broker, err := server.NewServer(options)
	s.check(err)
	broker.Start()
	s.Cleanup(func() {
		broker.Shutdown()
		broker.WaitForShutdown()
	})
	if !broker.ReadyForConnections(time.Minute) {
		s.Fatal("the broker did not start")
	}
	return broker.ClientURL()
}

func TestTheMeshTakesEachKindOfCredential(t *testing.T) {
	s := secrets{t}
	meshKey := s.file([]byte("\uFEFF" + strings.Repeat("aB", 32) + "\r\n"))
	cert, key := s.certificate()
	stranger, _ := s.certificate()
	_, user, seed := s.nkey(nkeys.PrefixByteUser)
	_, _, otherSeed := s.nkey(nkeys.PrefixByteUser)
	operator, creds := s.operator()
	_, otherCreds := s.operator()
	const denied = "authorization violation"
	for _, c := range []struct {
		name, config           string
		fixed                  map[string]string
		variable, right, wrong string
		refusal                string
	}{
		{"password", `authorization { user: me, password: right }`, map[string]string{"NATS_USER": "me"}, "NATS_PASSWORD", "right", "wrong", denied},
		{"token", `authorization { token: right }`, nil, "NATS_TOKEN", "right", "wrong", denied},
		{"nkey", `authorization { users: [{nkey: ` + user + `}] }`, nil, "NATS_NKEY", s.file(seed), s.file(otherSeed), denied},
		{"creds", operator, nil, "NATS_CREDS", creds, otherCreds, denied},
		{
			"mutual TLS", fmt.Sprintf(`tls { cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true, timeout: 60 }`, cert, key),
			map[string]string{"NATS_CERT": cert, "NATS_KEY": key}, "NATS_CA", cert, stranger, "unknown authority",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			args := []string{"--mesh", secrets{t}.broker(c.config), "--mesh-key-file", meshKey}
			for variable, value := range c.fixed {
				t.Setenv(variable, value)
			}
			t.Setenv(c.variable, c.wrong)
			a, b := newShell(t), newShell(t)
			output, err := a.command(append([]string{"serve"}, args...)...).CombinedOutput()
			if _, said, _ := strings.Cut(strings.ToLower(string(output)), "cannot join"); err == nil || !strings.Contains(said, c.refusal) {
				t.Fatalf("with the wrong one: %v: %s", err, output)
			}

			t.Setenv(c.variable, c.right)
			a.startServer(args...)
			b.startServer(args...)
			a.run("put", "shared", "--id", "fact")
			for deadline := time.Now().Add(time.Minute); b.command("get", "fact").Run() != nil; time.Sleep(20 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("the record did not arrive: %s", b.run("mesh", "status"))
				}
			}
			b.run("forget", "fact", "--reason", "over", "--wait-for", "*", "--wait-ms", "60000")
			if a.command("get", "fact").Run() == nil {
				t.Error("the peer still serves the record")
			}
		})
	}
}
