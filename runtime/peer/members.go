package peer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	lookupTimeout = 2 * time.Second
	membersTTL    = time.Second
	// An address that did not answer is left alone for a moment if it is still listed, and otherwise for longer.
	silentListedTTL = 2 * time.Second
	silentTTL       = time.Minute
)

// Lookup returns the addresses at which the server's replicas may be.
type Lookup func(ctx context.Context) ([]string, error)

// DNS looks replicas up in a headless Service.
func DNS(service string, port int) Lookup {
	return func(ctx context.Context) ([]string, error) {
		hosts, err := net.DefaultResolver.LookupHost(ctx, service)
		for i, host := range hosts {
			hosts[i] = net.JoinHostPort(host, strconv.Itoa(port))
		}
		return hosts, err
	}
}

// members caches a Lookup, and remembers which addresses timed out.
type members struct {
	lookup Lookup

	listMu sync.Mutex
	listed []string
	asked  time.Time

	silentMu sync.Mutex
	silent   map[string]time.Time
}

// list keeps the last answer while the lookup fails.
func (m *members) list(ctx context.Context) []string {
	m.listMu.Lock()
	defer m.listMu.Unlock()
	if m.lookup != nil && time.Since(m.asked) > membersTTL {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookupTimeout)
		defer cancel()
		if listed, err := m.lookup(ctx); err == nil {
			m.listed = listed
		}
		m.asked = time.Now()
	}
	return slices.Clone(m.listed)
}

func (m *members) markSilent(address string) {
	m.silentMu.Lock()
	defer m.silentMu.Unlock()
	maps.DeleteFunc(m.silent, func(_ string, since time.Time) bool { return time.Since(since) > silentTTL })
	m.silent[address] = time.Now()
}

func (m *members) isSilent(ctx context.Context, address string) bool {
	m.silentMu.Lock()
	since, marked := m.silent[address]
	m.silentMu.Unlock()
	age := time.Since(since)
	return marked && (age < silentListedTTL || age < silentTTL && !slices.Contains(m.list(ctx), address))
}

// rank orders addresses by rendezvous hashing, so that every replica picks the same successor for a key.
func rank(addresses []string, key string) {
	weight := func(address string) []byte {
		digest := sha256.Sum256([]byte(key + "\n" + address))
		return digest[:]
	}
	slices.SortFunc(addresses, func(a, b string) int { return bytes.Compare(weight(a), weight(b)) })
}
