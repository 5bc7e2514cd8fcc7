package upstream

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync/atomic"

	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/upstream/client"
	"evamcp.dev/operator/runtime/wire"
)

// listKind is one of the lists that a server has.
type listKind int

const (
	toolList listKind = iota
	promptList
	resourceList
	templateList
	listKinds
)

var listShapes = [listKinds]struct{ method, capability, key, identity string }{
	toolList:     {"tools/list", "tools", "tools", "name"},
	promptList:   {"prompts/list", "prompts", "prompts", "name"},
	resourceList: {"resources/list", "resources", "resources", "uri"},
	templateList: {"resources/templates/list", "resources", "resourceTemplates", "uriTemplate"},
}

func (k listKind) method() string       { return listShapes[k].method }
func (k listKind) capability() string   { return listShapes[k].capability }
func (k listKind) key() string          { return listShapes[k].key }
func (k listKind) changeMethod() string { return "notifications/" + k.capability() + "/list_changed" }

// identity returns what tells an entry from the others of its list.
func (k listKind) identity(entry []byte) string {
	members, _ := wire.ParseObject(entry)
	return members.Text(listShapes[k].identity)
}

// list is all the pages of a list. It does not change.
type list struct {
	entries [][]byte
	digest  [sha256.Size]byte
	// served is the entries of a tool list under the newest policy.
	served atomic.Pointer[toolSet]
}

// maxPages ends a list whose cursors never do.
const maxPages = 10_000

var errLongList = fmt.Errorf("the list is longer than the limit of %d MiB or %d pages", wire.MaxMessage>>20, maxPages)

// fetch asks a caller's instance for a whole list.
func (u *upstream) fetch(ctx context.Context, caller *source.Caller, kind listKind) (found listing, err error) {
	err = u.with(ctx, caller, func(inst *instance) (err error) {
		found.hello = inst.conn.Hello
		found.list, err = fetchPages(ctx, inst.conn, kind)
		return err
	})
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		err = fmt.Errorf("it answered %s with an error: %s", kind.method(), caller.Primary.Mask(refusal.Message))
	}
	return found, err
}

func fetchPages(ctx context.Context, conn *client.Conn, kind listKind) (*list, error) {
	found, digest := new(list), sha256.New()
	var params wire.Object
	for pages, size, more := 0, 0, conn.Hello.Has(kind.capability()); more; pages++ {
		page, err := conn.Fetch(ctx, kind.method(), params)
		if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Code == wire.CodeMethodNotFound {
			break // many servers have resources, but no templates
		} else if err != nil {
			return nil, err
		}
		raw := page.Get(kind.key())
		if size += len(raw); size > wire.MaxMessage || pages >= maxPages {
			return nil, errLongList
		}
		// A copy, so that the cache does not keep the whole of a pooled buffer.
		entries, err := wire.ParseArray(wire.OneLine(append([]byte(nil), raw...)))
		if err != nil && string(raw) != "null" {
			return nil, fmt.Errorf("its reply to %s has no list %q", kind.method(), kind.key())
		}
		digest.Write(raw)
		found.entries = append(found.entries, entries...)
		params, more = wire.Object{}.With("cursor", page.Get("nextCursor")), page.Text("nextCursor") != ""
	}
	digest.Sum(found.digest[:0])
	return found, nil
}

// entries returns a caller's prompts, resources or templates: from its instance if that
// is running, and otherwise from the cache, so that a chat which only lists starts nothing.
func (u *upstream) entries(ctx context.Context, caller *source.Caller, kind listKind) ([][]byte, error) {
	u.mu.Lock()
	a := u.accounts[caller.Primary.UID]
	live := a != nil && u.running(a, caller) != nil
	u.mu.Unlock()
	if live {
		ctx, cancel := context.WithTimeoutCause(ctx, coldWait, &client.TimeoutError{After: coldWait})
		defer cancel()
		found, err := u.fetch(ctx, caller, kind)
		if err != nil {
			return nil, err
		}
		return found.entries, nil
	}
	found, err := u.cached(ctx, caller, kind, forList)
	if err != nil {
		return nil, err
	}
	return found.entries, nil
}
