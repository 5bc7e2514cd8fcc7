package seal_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/seal"
)

func ring(t testing.TB, keys ...seal.Key) *seal.Ring {
	t.Helper()
	r, err := seal.NewRing(keys)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTokenOpensOnlyUnchangedForItsPurposeAndRing(t *testing.T) {
	ours, theirs := ring(t, seal.NewKey(time.Now())), ring(t, seal.NewKey(time.Now()))
	token := ours.Seal("link", []byte("Отчёт"))
	if got, err := ours.Open("link", token); err != nil || string(got) != "Отчёт" {
		t.Fatalf("got %q, %v", got, err)
	}
	refused := func(r *seal.Ring, purpose seal.Purpose, token string) {
		t.Helper()
		if _, err := r.Open(purpose, token); !errors.Is(err, seal.ErrInvalid) {
			t.Errorf("%q opened for %q: %v", token, purpose, err)
		}
	}
	refused(ours, "session", token)
	refused(theirs, "link", token)
	for i := range token {
		refused(ours, "link", token[:i])
		refused(ours, "link", token[:i]+map[bool]string{true: "B", false: "A"}[token[i] == 'A']+token[i+1:])
	}
}

func TestEachStepOfARotationOpensTheTokensOfTheNext(t *testing.T) {
	old, next := seal.NewKey(time.Now()), seal.NewKey(time.Now())
	steps := []*seal.Ring{ring(t, old), ring(t, old, next), ring(t, next, old), ring(t, next)}
	for i := range steps[1:] {
		for _, pair := range [][2]*seal.Ring{{steps[i], steps[i+1]}, {steps[i+1], steps[i]}} {
			if _, err := pair[1].Open("x", pair[0].Seal("x", nil)); err != nil {
				t.Errorf("between steps %d and %d: %v", i, i+1, err)
			}
		}
	}
}

const (
	storedKeys  = `{"version":1,"keys":[{"secret":"AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=","created":"2027-01-04T00:00:00Z"}]}`
	storedToken = "ATqSis2BqNg0uHI2CXn5rW7IJ7SdI9-eTT2nbqzOW9sb-sO-Y3ZCKCJ7xxwPRqaYezfylII"
)

func TestFormatVersion1StillOpens(t *testing.T) {
	keys, err := seal.DecodeKeys([]byte(storedKeys))
	if err != nil {
		t.Fatal(err)
	}
	if encoded, err := keys.Encode(); err != nil || !bytes.Equal(encoded, []byte(storedKeys)) {
		t.Errorf("written back as %s, %v", encoded, err)
	}
	if got, err := ring(t, keys...).Open("sample", storedToken); err != nil || string(got) != "contents" {
		t.Errorf("got %q, %v; a new one is %s", got, err, ring(t, keys...).Seal("sample", []byte("contents")))
	}
}

func TestBadKeyRingNamesTheNextStep(t *testing.T) {
	for stored, want := range map[string]string{
		``: "backup", `{"version":2}`: "upgrade", `{"version":1}`: "empty", `{"version":1,"keys":[{"secret":"AA=="}]}`: "32 bytes",
	} {
		if _, err := seal.DecodeKeys([]byte(stored)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", stored, err, want)
		}
	}
}

func FuzzOpen(f *testing.F) {
	r := ring(f, seal.NewKey(time.Now()))
	f.Add(r.Seal("other", []byte("contents")))
	f.Fuzz(func(t *testing.T, token string) {
		if _, err := r.Open("fuzz", token); err == nil {
			t.Fatalf("%q opened", token)
		}
	})
}
