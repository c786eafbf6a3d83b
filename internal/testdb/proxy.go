package testdb

import (
	"context"
	"net"
	"slices"
	"sync"
	"testing"
	"time"
)

// Link describes the network that a [Proxy] imitates. Its zero value is a perfect one.
type Link struct {
	CutAfter  int64         // cut each connection once the server has sent this many bytes on it
	Rate      int64         // most bytes a second, for each connection and direction
	RoundTrip time.Duration // added to each exchange; it does not lower the throughput

	// Connection number Mute, counted from 1, goes silent once the server has sent MuteAfter bytes on it. It stays open.
	Mute, MuteAfter int64
}

// Traffic counts what has passed a [Proxy].
type Traffic struct {
	Connections int64 // accepted
	Open        int64 // of those, not yet closed
	Cuts        int64 // made because of Link.CutAfter
	RoundTrips  int64 // times that a server answered after its client had spoken
	ToServer    int64 // bytes
	ToClient    int64 // bytes
}

// Proxy relays TCP connections from a port on loopback.
type Proxy struct {
	Addr string

	target   string
	link     Link
	listener net.Listener
	close    context.CancelFunc
	running  sync.WaitGroup

	mu      sync.Mutex
	traffic Traffic
	open    map[*relay]bool
}

// Proxy returns the database as seen through a new proxy, which is closed when the test ends.
func (s Source) Proxy(tb testing.TB, link Link) (Source, *Proxy) {
	tb.Helper()
	p, err := NewProxy(s.Addr, link)
	check(tb, err)
	tb.Cleanup(p.Close)
	return s.At(p.Addr), p
}

// NewProxy starts a proxy for the host:port target.
func NewProxy(target string, link Link) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", loopback(0))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &Proxy{Addr: listener.Addr().String(), target: target, link: link, listener: listener, close: cancel, open: map[*relay]bool{}}
	p.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.running.Go(func() { p.serve(ctx, client) })
		}
	})
	return p, nil
}

// Close cuts all connections, refuses new ones, and waits for the proxy's goroutines.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.close()
	p.running.Wait()
}

// CutAll cuts the connections that are open now.
func (p *Proxy) CutAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for r := range p.open {
		r.cut()
	}
}

// Traffic returns the counts so far.
func (p *Proxy) Traffic() Traffic {
	p.mu.Lock()
	defer p.mu.Unlock()
	traffic := p.traffic
	traffic.Open = int64(len(p.open))
	return traffic
}

// relay is one connection through the proxy.
type relay struct {
	*Proxy

	client, server net.Conn
	cancel         context.CancelFunc
	number         int64
	asked          bool // the client spoke last; guarded by mu
}

func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	server, err := new(net.Dialer).DialContext(ctx, "tcp", p.target)
	if err != nil {
		_ = client.Close()
		return
	}
	r := &relay{Proxy: p, client: client, server: server}
	ctx, r.cancel = context.WithCancel(ctx)
	context.AfterFunc(ctx, r.cut)
	p.mu.Lock()
	p.traffic.Connections++
	r.number, p.open[r] = p.traffic.Connections, true
	p.mu.Unlock()

	var directions sync.WaitGroup
	directions.Go(func() { r.forward(ctx, client, server) })
	r.forward(ctx, server, client)
	directions.Wait()

	p.mu.Lock()
	delete(p.open, r)
	p.mu.Unlock()
}

func (r *relay) cut() {
	r.cancel()
	_ = r.client.Close()
	_ = r.server.Close()
}

type packet struct {
	data []byte
	due  time.Time
}

// forward carries one direction. When that ends it cuts both, after delivering
// what was on its way.
func (r *relay) forward(ctx context.Context, from, to net.Conn) {
	defer r.cut()
	inFlight := 0
	if r.link.RoundTrip > 0 {
		inFlight = 1024
	}
	packets := make(chan packet, inFlight)
	r.running.Go(func() { r.receive(ctx, from, packets) })
	for p := range packets {
		sleep(ctx, time.Until(p.due))
		if _, err := to.Write(p.data); err != nil {
			return
		}
	}
}

func (r *relay) receive(ctx context.Context, from net.Conn, packets chan<- packet) {
	defer close(packets)
	var (
		buffer   = make([]byte, 32<<10)
		pace     = pacer{rate: r.link.Rate}
		left     = r.link.CutAfter
		limited  = left > 0 && from == r.server
		finished bool
		passed   int64
	)
	for !finished {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if passed += int64(n); from == r.server && r.number == r.link.Mute && passed > r.link.MuteAfter {
			<-ctx.Done()
			return
		}
		if limited {
			n = int(min(int64(n), left))
			left -= int64(n)
			finished = left == 0
		}
		r.count(from, n, finished)
		pace.wait(ctx, n)
		select {
		case packets <- packet{slices.Clone(buffer[:n]), time.Now().Add(r.link.RoundTrip / 2)}:
		case <-ctx.Done():
			return
		}
	}
}

func (r *relay) count(from net.Conn, n int, cut bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if cut {
		r.traffic.Cuts++
	}
	if from == r.client {
		r.traffic.ToServer += int64(n)
		r.asked = true
		return
	}
	r.traffic.ToClient += int64(n)
	if r.asked {
		r.traffic.RoundTrips++
		r.asked = false
	}
}

// pacer holds a stream to a rate. Time overslept is made up for, within a
// limit, but an idle link earns no credit.
type pacer struct {
	rate int64
	owed time.Duration
}

func (p *pacer) wait(ctx context.Context, bytes int) {
	const shortestSleep, mostCredit = time.Millisecond, 50 * time.Millisecond
	if p.rate == 0 {
		return
	}
	p.owed += time.Duration(bytes) * time.Second / time.Duration(p.rate)
	if p.owed >= shortestSleep {
		start := time.Now()
		sleep(ctx, p.owed)
		p.owed = max(p.owed-time.Since(start), -mostCredit)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
}
