// Command backend is the ERP that the end-to-end tests' tools call. Each tenant has its own address.
package main

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"sync"
)

// heldPrefix starts a period whose report is not answered until it is released.
const heldPrefix = "held-"

type gate struct {
	arrivals int
	released chan struct{}
}

type erp struct {
	mu    sync.Mutex
	gates map[string]*gate
}

func main() {
	e := &erp{gates: map[string]*gate{}}
	http.HandleFunc("GET /{tenant}/api/reports/{period}", authorized(e.report))
	http.HandleFunc("GET /{tenant}/api/reports/{period}/export", authorized(export))
	http.HandleFunc("POST /{tenant}/api/orders/{order}/attachments", authorized(attach))
	http.HandleFunc("GET /arrivals/{period}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, e.gate(r, 0).arrivals)
	})
	http.HandleFunc("GET /release/{period}", func(_ http.ResponseWriter, r *http.Request) {
		close(e.gate(r, 0).released)
	})
	log.Fatal(http.ListenAndServe(":8080", nil))
}

// authorized admits a token of the form token-of-TENANT[-VERSION] to that tenant's address alone.
func authorized(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer token-of-"+r.PathValue("tenant")) {
			http.Error(w, "that is not this tenant's token", http.StatusUnauthorized)
			return
		}
		next(w, r)
	}
}

func (e *erp) gate(r *http.Request, arriving int) gate {
	e.mu.Lock()
	defer e.mu.Unlock()
	period := r.PathValue("period")
	if e.gates[period] == nil {
		e.gates[period] = &gate{released: make(chan struct{})}
	}
	e.gates[period].arrivals += arriving
	return *e.gates[period]
}

func (e *erp) report(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.PathValue("period"), heldPrefix) {
		select {
		case <-e.gate(r, 1).released:
		case <-r.Context().Done():
			return
		}
	}
	reply(w, map[string]string{
		"backend":    r.PathValue("tenant"),
		"credential": strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer token-of-"),
		"period":     r.PathValue("period"),
		"revenue":    "выручка " + r.PathValue("tenant"),
	})
}

// export sends the tenant's id, as many times as the period says.
func export(w http.ResponseWriter, r *http.Request) {
	var count int
	if _, err := fmt.Sscan(r.PathValue("period"), &count); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	fmt.Fprint(w, strings.Repeat(r.PathValue("tenant"), count))
}

func attach(w http.ResponseWriter, r *http.Request) {
	file, header, err := r.FormFile("file")
	digest := sha256.New()
	if err == nil {
		_, err = io.Copy(digest, file)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply(w, map[string]string{"name": header.Filename, "sha256": hex.EncodeToString(digest.Sum(nil))})
}

func reply(w http.ResponseWriter, fields map[string]string) {
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(fields); err != nil {
		log.Print(err)
	}
}
