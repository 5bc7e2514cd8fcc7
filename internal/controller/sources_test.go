package controller

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestASlowReadOfAnotherServerBringsNoWithdrawnTokenBack(t *testing.T) {
	holding := func(version, token string) client.Reader {
		return fake.NewClientBuilder().WithObjects(&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "access", ResourceVersion: version}, Data: map[string][]byte{"token": []byte(token)},
		}).Build()
	}
	shared := newSources(nil, nil)
	fetch := func(server string, from client.Reader) *lookup {
		shared.cache, shared.live = from, from
		l := shared.lookup(t.Context(), client.ObjectKey{Namespace: "n", Name: server})
		_, _ = l.Secret("access") // which only asks for it
		if fetched, err := l.fetchWanted(t.Context()); !fetched || err != nil {
			t.Fatalf("fetched %t: %v", fetched, err)
		}
		return l
	}
	now := holding("2", "new")
	quick := fetch("quick", now)
	fetch("slow", holding("1", "withdrawn"))
	shared.cache = now
	if data, err := quick.Secret("access"); err != nil || data["token"] != "new" {
		t.Errorf("got %v, %v", data, err)
	}
}
