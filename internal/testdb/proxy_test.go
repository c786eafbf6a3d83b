package testdb_test

import (
	"bytes"
	"io"
	"net"
	"testing"
	"time"

	"github.com/splitsql/splitsql/internal/testdb"
)

// dialEcho connects through a proxy to a server that returns what it is sent.
func dialEcho(t testing.TB, link testdb.Link) (net.Conn, *testdb.Proxy) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.Copy(conn, conn)
			conn.Close()
		}
	}()
	source, proxy := testdb.Source{Addr: listener.Addr().String()}.Proxy(t, link)
	conn, err := net.Dial("tcp", source.Addr)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn, proxy
}

func exchange(t testing.TB, conn net.Conn, message []byte) {
	t.Helper()
	go func() { _, _ = conn.Write(message) }()
	echo := make([]byte, len(message))
	if _, err := io.ReadFull(conn, echo); err != nil || !bytes.Equal(echo, message) {
		t.Fatalf("the echo differs; error: %v", err)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestProxyCounts(t *testing.T) {
	conn, proxy := dialEcho(t, testdb.Link{})
	for _, message := range []string{"a", "b", "c"} {
		exchange(t, conn, []byte(message))
	}
	want := testdb.Traffic{Connections: 1, Open: 1, RoundTrips: 3, ToServer: 3, ToClient: 3}
	if got := proxy.Traffic(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	proxy.CutAll()
	if _, err := conn.Read(make([]byte, 1)); err == nil {
		t.Error("the connection outlived CutAll")
	}
}

func TestProxyCuts(t *testing.T) {
	conn, proxy := dialEcho(t, testdb.Link{CutAfter: 10})
	exchange(t, conn, []byte("1234567"))
	_, err := conn.Write([]byte("89abcdef"))
	must(t, err)
	if rest, _ := io.ReadAll(conn); string(rest) != "89a" || proxy.Traffic().Cuts != 1 {
		t.Errorf("got %q and %d cuts", rest, proxy.Traffic().Cuts)
	}
}

// Only lower limits are checked, since load can lengthen any time.
func TestProxySlows(t *testing.T) {
	for name, link := range map[string]testdb.Link{"rate": {Rate: 5e6}, "delay": {RoundTrip: 95 * time.Millisecond}} {
		conn, _ := dialEcho(t, link)
		start := time.Now()
		exchange(t, conn, bytes.Repeat([]byte("01234"), 100_000))
		if took := time.Since(start); took < 95*time.Millisecond {
			t.Errorf("%s: took only %v", name, took)
		}
	}
}

// BenchmarkProxy should report close to 5 MB/s, with and without the delay.
func BenchmarkProxy(b *testing.B) {
	for _, delay := range []time.Duration{0, 20 * time.Millisecond} {
		b.Run(delay.String(), func(b *testing.B) {
			conn, _ := dialEcho(b, testdb.Link{Rate: 5e6, RoundTrip: delay})
			message := make([]byte, 10e6)
			b.SetBytes(int64(len(message)))
			for b.Loop() {
				exchange(b, conn, message)
			}
		})
	}
}
