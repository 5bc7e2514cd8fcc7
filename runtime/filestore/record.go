package filestore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const recordVersion = 1

var errDamaged = errors.New("the record is damaged")

// envelope is the stored form of every record, a file's included.
type envelope[T any] struct {
	Version int       `json:"version"`
	Expires time.Time `json:"expires"`
	Value   T         `json:"value"`
}

func (e envelope[T]) expired() bool { return !time.Now().Before(e.Expires) }

// save stores a record with an objects' create or put.
func save[T any](ctx context.Context, store func(context.Context, string, []byte) error, key string, value T, expires time.Time) error {
	data, err := json.Marshal(envelope[T]{recordVersion, expires.UTC(), value})
	if err != nil {
		return err
	}
	return store(ctx, key, data)
}

// load reads a record, even one that has expired.
func load[T any](ctx context.Context, from objects, key string) (envelope[T], error) {
	var record envelope[T]
	data, err := from.get(ctx, key)
	if err != nil {
		return record, err
	}
	err = json.Unmarshal(data, &record)
	if record.Version > recordVersion {
		return record, refuse(ErrUnavailable, "a stored record has format version %d, and this release reads %d; upgrade evamcp", record.Version, recordVersion)
	}
	if err != nil || record.Version != recordVersion {
		return record, fmt.Errorf("%s: %w", key, errDamaged)
	}
	return record, nil
}

// Records are small named values of one kind, kept as JSON for each tenant until they expire.
// An owner is a tenant's UID. They do not count towards its storage limit.
type Records[T any] struct {
	store *Store
	kind  string
}

// RecordName says which record List found.
type RecordName struct{ Owner, Name string }

// NewRecords returns the records of a kind, which is a word such as "jobs".
func NewRecords[T any](store *Store, kind string) Records[T] { return Records[T]{store, kind} }

// Create stores a record once. Of all the callers with one name, in any process, the rest get ErrExists.
func (r Records[T]) Create(ctx context.Context, owner, name string, value T, expires time.Time) error {
	return r.store.do(ctx, func(p *place) error { return save(ctx, p.create, r.key(owner, name), value, expires) })
}

// Put stores a record in place of any other. A reader sees the old one or the new one, whole.
func (r Records[T]) Put(ctx context.Context, owner, name string, value T, expires time.Time) error {
	return r.store.do(ctx, func(p *place) error { return save(ctx, p.put, r.key(owner, name), value, expires) })
}

// Get returns a record, or ErrNotFound if it is missing or has expired.
func (r Records[T]) Get(ctx context.Context, owner, name string) (value T, err error) {
	err = r.store.do(ctx, func(p *place) error {
		record, err := load[T](ctx, p, r.key(owner, name))
		if err != nil {
			return err
		}
		if record.expired() {
			return ErrNotFound
		}
		value = record.Value
		return nil
	})
	return value, err
}

// Delete removes a record, if it is there.
func (r Records[T]) Delete(ctx context.Context, owner, name string) error {
	return r.store.do(ctx, func(p *place) error { return p.remove(ctx, r.key(owner, name)) })
}

// List names one owner's records, or with an empty owner, everyone's. Some may have expired.
func (r Records[T]) List(ctx context.Context, owner string) (names []RecordName, err error) {
	err = r.store.do(ctx, func(p *place) error {
		for found, err := range p.list(ctx, prefix(owner, recordsArea, r.kind)) {
			if err != nil {
				return err
			}
			if owner, name, ours := ownerAndName(found.key); ours {
				names = append(names, RecordName{owner, name})
			}
		}
		return nil
	})
	return names, err
}

func (r Records[T]) key(owner, name string) string { return key(recordsArea, r.kind, owner, name) }

// prefix is one owner's part of an area, or all of it for an empty owner.
func prefix(owner string, area ...string) string {
	if owner == "" {
		return key(area...)
	}
	return key(area...) + "/" + key(owner)
}

// do runs an operation in the current place, and explains its failure.
func (s *Store) do(ctx context.Context, operation func(*place) error) error {
	p, err := s.place()
	if err != nil {
		return err
	}
	return s.explain(ctx, operation(p))
}
