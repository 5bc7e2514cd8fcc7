package controller

import (
	"os"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
)

func storedSample(t testing.TB) []byte {
	t.Helper()
	sample, err := os.ReadFile("testdata/spec-v1.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	return sample
}

func TestAStoredSpecOfVersion1Opens(t *testing.T) {
	spec, err := decodeSpec(storedSample(t))
	if err != nil {
		t.Fatal(err)
	}
	if tool := spec.Tools[0]; spec.Instructions != "Отчёты" || tool.Timeout.Duration != 90*time.Second || string(tool.Result.Raw) != `{"id":9007199254740993}` {
		t.Errorf("got %+v", spec)
	}
}

func FuzzAStoredSpecIsStoredTheSameAgain(f *testing.F) {
	f.Add(storedSample(f))
	f.Fuzz(func(t *testing.T, packed []byte) {
		spec, err := decodeSpec(packed)
		if err != nil {
			return
		}
		if packed, err = encodeSpec(&spec); err != nil {
			t.Fatal(err)
		}
		if again, err := decodeSpec(packed); err != nil || !equality.Semantic.DeepEqual(spec, again) {
			t.Errorf("got %+v, %v; want %+v", again, err, spec)
		}
	})
}
