package compile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/snapshot"
)

// object names a Secret or a ConfigMap.
type object struct {
	name   string
	secret bool
}

func (o object) String() string {
	if o.secret {
		return fmt.Sprintf("Secret %q", o.name)
	}
	return fmt.Sprintf("ConfigMap %q", o.name)
}

// reader reads values, and remembers each object that it has looked up.
type reader struct {
	lookup Lookup
	seen   map[object]contents
}

type contents struct {
	data map[string]string
	err  error
}

// errNoKey completes a sentence that starts with an object's name.
var errNoKey = errors.New("has no key")

// key reads one key. The error names the object and the next step.
func (r *reader) key(from object, key string) (snapshot.Value, error) {
	read, seen := r.seen[from]
	if !seen {
		if from.secret {
			read.data, read.err = r.lookup.Secret(from.name)
		} else {
			read.data, read.err = r.lookup.ConfigMap(from.name)
		}
		r.seen[from] = read
	}
	text, found := read.data[key]
	switch {
	case read.err != nil:
		return snapshot.Value{}, fmt.Errorf("%s %w", from, read.err)
	case !found:
		return snapshot.Value{}, fmt.Errorf("%s %w %q; add it", from, errNoKey, key)
	case !utf8.ValidString(text):
		return snapshot.Value{}, fmt.Errorf("the key %q of %s is not UTF-8 text; save it as UTF-8", key, from)
	}
	// An editor puts the byte order mark in the file that the object is made from.
	return snapshot.Value{Text: strings.TrimPrefix(text, "\ufeff"), Secret: from.secret}, nil
}

// sources are where a tenant's or a server's values come from.
type sources struct {
	// lists are in order of precedence.
	lists [][]v1alpha1.Value
	// objects are in the order of valuesFrom, where the last wins.
	objects []v1alpha1.ValuesSource
}

var errUndeclared = errors.New("add it to spec.values")

// find returns the value of the first source that has name. A required source that cannot be read ends the
// search: what a weaker one holds may be a shared default, and wrong for this tenant.
func (r *reader) find(from sources, name string) (snapshot.Value, error) {
	for _, list := range from.lists {
		i := slices.IndexFunc(list, func(value v1alpha1.Value) bool { return value.Name == name })
		if i < 0 {
			continue
		}
		if list[i].ValueFrom == nil {
			return snapshot.Value{Text: list[i].Value}, nil
		}
		ref, secret := either(list[i].ValueFrom.SecretKeyRef, list[i].ValueFrom.ConfigMapKeyRef)
		value, err := r.key(object{ref.Name, secret}, ref.Key)
		if absent := errors.Is(err, ErrNotFound) || errors.Is(err, errNoKey); !absent || !ref.Optional {
			return value, err
		}
	}
	for _, source := range slices.Backward(from.objects) {
		ref, secret := either(source.SecretRef, source.ConfigMapRef)
		value, err := r.key(object{ref.Name, secret}, name)
		if skipped := errors.Is(err, errNoKey) || (ref.Optional && errors.Is(err, ErrNotFound)); !skipped {
			return value, err
		}
	}
	return snapshot.Value{}, errUndeclared
}

func either[Ref any](secret, configMap *Ref) (ref Ref, isSecret bool) {
	switch {
	case secret != nil:
		return *secret, true
	case configMap != nil:
		return *configMap, false
	}
	return ref, false
}

// lack is a value that a program names and cannot have.
type lack struct {
	name  string
	cause error
}

func (l lack) String() string { return fmt.Sprintf("the value %q is missing: %v", l.name, l.cause) }

// values reads the values that a program names, and no other.
func (r *reader) values(from sources, uses []snapshot.ValueUse) (values snapshot.Values, lacks []lack) {
	for _, use := range uses {
		value, err := r.find(from, use.Name)
		if use.Optional && errors.Is(err, errUndeclared) {
			continue
		}
		if err != nil {
			if lacks = append(lacks, lack{use.Name, err}); !use.Optional {
				continue
			}
			value.Unreadable = true
		}
		if values == nil {
			values = snapshot.Values{}
		}
		values[use.Name] = value
	}
	return values, lacks
}
